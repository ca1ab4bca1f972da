package provider

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/datasourcevalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// offsetsDataSource is share_group_offsets.
type offsetsDataSource struct {
	cluster *cluster
}

var (
	_ datasource.DataSourceWithConfigure        = (*offsetsDataSource)(nil)
	_ datasource.DataSourceWithConfigValidators = (*offsetsDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig   = (*offsetsDataSource)(nil)
)

// maxRows is the most partition rows in one data source. Terraform needs minutes
// and gigabytes for more.
const maxRows = 200_000

var tooManyRows = diag.NewErrorDiagnostic(fmt.Sprintf("The result has more than %d partition rows, which is the limit", maxRows),
	"Set summary_only = true, which has no limit, or split the groups over several data sources.")

type offsetsModel struct {
	Groups            types.Map      `tfsdk:"groups"`
	GroupPattern      types.String   `tfsdk:"group_pattern"`
	FailOnError       types.Bool     `tfsdk:"fail_on_error"`
	CheckDrift        types.Bool     `tfsdk:"check_drift"`
	SummaryOnly       types.Bool     `tfsdk:"summary_only"`
	WithPositions     types.Bool     `tfsdk:"with_positions"`
	MaxAge            types.String   `tfsdk:"max_age"`
	RetentionMargin   types.String   `tfsdk:"retention_margin"`
	ObserveFor        types.String   `tfsdk:"observe_for"`
	CheckDeadLetters  types.Bool     `tfsdk:"check_dead_letters"`
	DeadLettersWithin types.String   `tfsdk:"dead_letters_within"`
	MaxDeadLetters    types.Int64    `tfsdk:"max_dead_letters"`
	ChecksIfAllowed   types.List     `tfsdk:"checks_if_allowed"`
	GroupsPerRequest  types.Int64    `tfsdk:"groups_per_request"`
	Timeouts          timeouts.Value `tfsdk:"timeouts"`

	Complete types.Bool   `tfsdk:"complete"`
	Results  types.Map    `tfsdk:"results"`
	Logs     types.Map    `tfsdk:"logs"`
	CSV      types.String `tfsdk:"csv"`
	Backup   types.String `tfsdk:"backup"`
}

func (d *offsetsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_group_offsets"
}

func (d *offsetsDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.cluster = clusterOf(req.ProviderData)
}

func (d *offsetsDataSource) ConfigValidators(context.Context) []datasource.ConfigValidator {
	return []datasource.ConfigValidator{datasourcevalidator.ExactlyOneOf(path.MatchRoot("groups"), path.MatchRoot("group_pattern"))}
}

func (d *offsetsDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config offsetsModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.query(&resp.Diagnostics)
	}
}

func (m offsetsModel) query(diags *diag.Diagnostics) monitor.Query {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	query := monitor.Query{
		Groups:           map[string]shareoffsets.Selection{},
		Pattern:          parsed(r, path.Root("group_pattern"), m.GroupPattern, regexp.Compile),
		Screen:           func(ids []string) kafka.Failures { return unnameable(ids, m.WithPositions.ValueBool()) },
		GroupsPerRequest: int(m.GroupsPerRequest.ValueInt64()),
		WithPositions:    m.WithPositions.ValueBool(),
		WithResumeTimes:  m.WithPositions.ValueBool() && !m.SummaryOnly.ValueBool(),
		Checks: monitor.Checks{
			Drift:           m.CheckDrift.ValueBool(),
			DeadLetterSetup: m.CheckDeadLetters.ValueBool(),
			MaxAge:          parsed(r, path.Root("max_age"), m.MaxAge, positiveDuration),
			RetentionMargin: parsed(r, path.Root("retention_margin"), m.RetentionMargin, positiveDuration),
			ObserveFor:      parsed(r, path.Root("observe_for"), m.ObserveFor, positiveDuration),

			DeadLettersWithin: parsed(r, path.Root("dead_letters_within"), m.DeadLettersWithin, positiveDuration),
			MaxDeadLetters:    m.MaxDeadLetters.ValueInt64(),
		},
	}
	for _, name := range m.ChecksIfAllowed.Elements() {
		if subject, isCheck := optionalChecks[name.(types.String).ValueString()]; isCheck {
			query.IfAllowed = append(query.IfAllowed, subject)
		}
	}
	groups, selected := m.Groups.Elements(), 0
	r = r.within(path.Root("groups"), groups)
	for id, group := range groups {
		at := path.Root("groups").AtMapKey(id)
		if r.check(at, names.ValidateGroupID(id)) && r.element(at, group) {
			query.Groups[id] = r.selection(at.AtName("partitions"), group.(types.Object).Attributes()["partitions"].(types.Map))
			selected += len(query.Groups[id].Partitions())
		}
	}
	if !m.SummaryOnly.ValueBool() && !m.SummaryOnly.IsUnknown() {
		if query.MaxPartitions = maxRows; selected > maxRows {
			diags.Append(tooManyRows)
		}
	}
	return query
}

// optionalChecks are those that need more rights than a read of offsets.
var optionalChecks = map[string]monitor.Subject{
	"retention_margin":    monitor.Retention,
	"check_dead_letters":  monitor.DeadLetterSettings,
	"dead_letters_within": monitor.DeadLetterCount,
}

func positiveDuration(text string) (time.Duration, error) {
	duration, err := request.ParseDuration(text)
	if err == nil && duration == 0 {
		err = fmt.Errorf("%q is zero: to turn the check off, leave the argument out", text)
	}
	return duration, err
}

func (r reader) selection(at path.Path, byTopic types.Map) shareoffsets.Selection {
	if byTopic.IsNull() {
		return shareoffsets.All()
	}
	var partitions []names.Key
	topics := byTopic.Elements()
	r = r.within(at, topics)
	for topic, numbers := range topics {
		at := at.AtMapKey(topic)
		if !r.check(at, names.ValidateTopic(topic)) || !r.element(at, numbers) {
			continue
		}
		var list []tftypes.Value
		_ = untyped(numbers).As(&list) // The schema makes it one.
		for _, number := range r.partitionNumbers(at, list) {
			partitions = append(partitions, names.Partition(topic, number))
		}
	}
	return shareoffsets.Only(partitions...)
}

func (d *offsetsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var config offsetsModel
	diags.Append(req.Config.Get(ctx, &config)...)
	query := config.query(diags)
	if diags.HasError() {
		return
	}

	fleet, failures := unreadFleet(query), []keyed{notReadYet()}
	document := nullText
	if d.cluster.isKnown() {
		budget := d.cluster.budget(ctx, config.Timeouts.Read)
		query.Timeout = budget
		deadline := time.Now().Add(budget)
		var err error
		switch fleet, err = d.cluster.monitor.Read(ctx, query); {
		case errors.Is(err, shareoffsets.ErrTooManyPartitions):
			diags.Append(tooManyRows)
			return
		case err != nil:
			diags.AddError("The offsets could not be read", wording.Failure(err, budget))
			return
		}
		failures = fleetFailures(fleet, query)
		switch {
		case len(failures) > 0:
		case query.Pattern != nil && len(fleet.Groups) == 0:
			diags.Append(config.noMatch(query.Pattern))
		case query.WithPositions:
			ctx, cancel := context.WithDeadline(ctx, deadline.Add(fleet.Watched))
			defer cancel()
			document, failures = d.backUp(ctx, fleet, config, budget, diags)
		}
	}

	addKeyed(diags, config.severityOfFailures(), failures)
	addKeyed(diags, diag.SeverityWarning, fleetWarnings(fleet, query))
	setStateDirectly(ctx, resp, withAttributes(req.Config.Raw, fleetValues(fleet, config, len(failures) == 0, document), diags))
}

func (m offsetsModel) severityOfFailures() diag.Severity {
	if m.FailOnError.ValueBool() {
		return diag.SeverityError
	}
	return diag.SeverityWarning
}

// unreadFleet stands in while the provider block is unknown. Terraform reads a data
// source during that plan all the same, and does not let it answer "unknown".
func unreadFleet(query monitor.Query) monitor.Report {
	fleet := monitor.Report{Groups: map[string]shareoffsets.GroupOffsets{}}
	for id := range query.Groups {
		fleet.Groups[id] = shareoffsets.GroupOffsets{Err: &status.Error{Code: status.Cancelled, Message: wording.Sentence(errClusterUnknown)}}
	}
	return fleet
}
