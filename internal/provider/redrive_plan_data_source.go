package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// redrivePlanDataSource is share_redrive_plan.
type redrivePlanDataSource struct {
	cluster *cluster
}

var (
	_ datasource.DataSourceWithConfigure      = (*redrivePlanDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*redrivePlanDataSource)(nil)
)

type redrivePlanModel struct {
	GroupID         types.String   `tfsdk:"group_id"`
	From            types.String   `tfsdk:"from"`
	DeadLetterTopic types.String   `tfsdk:"dead_letter_topic"`
	Since           types.String   `tfsdk:"since"`
	Until           types.String   `tfsdk:"until"`
	Topics          types.List     `tfsdk:"topics"`
	Offsets         types.Map      `tfsdk:"offsets"`
	ToTopics        types.Map      `tfsdk:"to_topics"`
	Missing         types.String   `tfsdk:"missing"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`

	redriveView
}

func (d *redrivePlanDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_redrive_plan"
}

func (d *redrivePlanDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists a group's dead letters, or the records of a period of time, as a pinned plan for `share_redrive`. It writes nothing, and shows no record's contents.",
		Attributes: map[string]schema.Attribute{
			"group_id": schema.StringAttribute{MarkdownDescription: "The share group that is to process the records again.", Required: true},
			"from": schema.StringAttribute{
				MarkdownDescription: "Which records to select. `dead_letters`, the default, selects those that the group's dead letters point to. `log` selects the records of `topics` between `since` and `until`, or those at `offsets`.",
				Optional:            true,
				Validators:          []validator.String{stringvalidator.OneOf(string(redrive.FromLetters), string(redrive.FromLog))},
			},
			"dead_letter_topic": schema.StringAttribute{MarkdownDescription: "The topic with the dead letters. Defaults to the group's `errors.deadletterqueue.topic.name`.", Optional: true},
			"since":             schema.StringAttribute{MarkdownDescription: "Only dead letters that were written at or after this time. With `from = \"log\"`, only records with a timestamp at or after it.", Optional: true},
			"until":             schema.StringAttribute{MarkdownDescription: "Only dead letters, or with `from = \"log\"` records, from before this time.", Optional: true},
			"topics": schema.ListAttribute{
				MarkdownDescription: "Only records of these topics.", ElementType: types.StringType, Optional: true,
				Validators: []validator.List{listvalidator.SizeAtLeast(1)},
			},
			"offsets": schema.MapAttribute{
				MarkdownDescription: "Only these records, by topic and partition, as in `{ orders = { 0 = [137] } }`.",
				ElementType:         types.MapType{ElemType: types.ListType{ElemType: types.Int64Type}},
				Optional:            true,
			},
			"to_topics": schema.MapAttribute{MarkdownDescription: "Send a topic's copies to another topic that the group reads, as in `{ orders = \"orders.retry\" }`.", ElementType: types.StringType, Optional: true},
			"missing": schema.StringAttribute{
				MarkdownDescription: "What to do if a selected record is gone, or does not match its dead letter. `fail`, the default, refuses the redrive. `leave` copies the other records.",
				Optional:            true,
				Validators:          []validator.String{stringvalidator.OneOf("fail", "leave")},
			},

			"plan":      schema.ObjectAttribute{MarkdownDescription: "The pinned plan. Pass it unchanged to the `plan` argument of `share_redrive`.", AttributeTypes: redrivePlanType.AttrTypes, Computed: true},
			"records":   schema.Int64Attribute{MarkdownDescription: "How many records are selected.", Computed: true},
			"by_topic":  schema.MapAttribute{MarkdownDescription: "How many records are selected in each topic.", ElementType: types.Int64Type, Computed: true},
			"by_reason": schema.MapAttribute{MarkdownDescription: "How many are selected for each cause of a dead letter: `rejected`, `out_of_deliveries` or `unknown`.", ElementType: types.Int64Type, Computed: true},
			"first_at":  schema.StringAttribute{MarkdownDescription: "The time of the first selected dead letter, or with `from = \"log\"` of the first selected record.", Computed: true},
			"last_at":   schema.StringAttribute{MarkdownDescription: "The time of the last selected dead letter or record.", Computed: true},
			"ranges":    schema.MapAttribute{MarkdownDescription: "The selected offsets of each partition, such as `137,140-149`.", ElementType: types.StringType, Computed: true},
			"left_out":  schema.MapAttribute{MarkdownDescription: "How many records are left out, by reason.", ElementType: types.Int64Type, Computed: true},
			"left_out_ranges": schema.MapAttribute{
				MarkdownDescription: "The offsets of the records that are left out, by reason and then by partition.", ElementType: textsType, Computed: true,
			},
			"markdown": schema.StringAttribute{MarkdownDescription: "The preview as Markdown, to read or to post in a pull request.", Computed: true},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the whole read may take, such as `10m`. Defaults to the provider's `timeout`.",
		})},
	}
}

func (d *redrivePlanDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.cluster = clusterOf(req.ProviderData)
}

func (d *redrivePlanDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config redrivePlanModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.query(&resp.Diagnostics)
	}
}

func (m redrivePlanModel) query(diags *diag.Diagnostics) redrive.Query {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	query := redrive.Query{
		Group:           parsed(r, path.Root("group_id"), m.GroupID, valid(names.ValidateGroupID)),
		From:            redrive.FromLetters,
		DeadLetterTopic: parsed(r, path.Root("dead_letter_topic"), m.DeadLetterTopic, valid(names.ValidateTopic)),
		Since:           parsed(r, path.Root("since"), m.Since, parseMillis),
		Until:           parsed(r, path.Root("until"), m.Until, parseMillis),
		Topics:          r.sortedNames(path.Root("topics"), m.Topics, names.ValidateTopic),
		Offsets:         r.offsetsByTopic(path.Root("offsets"), m.Offsets),
		To:              r.topicsByTopic(path.Root("to_topics"), m.ToTopics),
		LeavesMissing:   m.Missing.ValueString() == "leave",
	}
	if isSet(m.From) {
		query.From = redrive.From(m.From.ValueString())
	}
	hasWindow := !m.Topics.IsNull() && !m.Since.IsNull()
	switch {
	case query.Until != 0 && query.Until <= query.Since:
		r.check(path.Root("until"), errors.New("it must be after since"))
	case query.From == redrive.FromLog && !hasWindow && m.Offsets.IsNull():
		r.check(path.Root("from"), errors.New("a replay of the log needs topics and since, or offsets"))
	case query.From == redrive.FromLog && isSet(m.DeadLetterTopic):
		r.check(path.Root("dead_letter_topic"), errors.New(`from = "log" reads no dead letters: remove one of the two`))
	case query.Offsets.Count() > redrive.MaxRecords:
		r.check(path.Root("offsets"), fmt.Errorf("a redrive has at most %d records", redrive.MaxRecords))
	case isSet(m.Topics) && isSet(m.Offsets):
		r.check(path.Root("topics"), errors.New("offsets already names its topics: remove one of the two"))
	}
	return query
}

// parseMillis keeps zero for a time that is not set.
func parseMillis(text string) (int64, error) {
	at, err := request.ParseTime(text)
	if err == nil && at.Before(time.UnixMilli(1)) {
		return 1, nil
	}
	return at.UnixMilli(), err
}

// offsetsByTopic is nil for a map that is not set.
func (r reader) offsetsByTopic(at path.Path, byTopic types.Map) redrive.Offsets {
	if !isSet(byTopic) {
		return nil
	}
	offsets := redrive.Offsets{}
	for topic, byPartition := range byTopic.Elements() {
		if !r.check(at, names.ValidateTopic(topic)) || !r.element(at, byPartition) {
			continue
		}
		for number, list := range byPartition.(types.Map).Elements() {
			partition, err := names.ParsePartition(number)
			if !r.check(at, err) || !r.element(at, list) {
				continue
			}
			if spans := r.spansOf(at, list.(types.List)); len(spans) > 0 {
				offsets[names.Partition(topic, partition)] = spans
			}
		}
	}
	return offsets
}

func (r reader) spansOf(at path.Path, list types.List) place.Spans {
	var offsets []int64
	for _, element := range list.Elements() {
		if !r.element(at, element) {
			continue
		}
		offset := element.(types.Int64).ValueInt64()
		if offset < 0 {
			r.check(at, fmt.Errorf("%d is not an offset", offset))
		}
		offsets = append(offsets, offset)
	}
	return place.SpansOf(offsets...)
}

func (r reader) topicsByTopic(at path.Path, byTopic types.Map) map[string]string {
	topics := map[string]string{}
	for topic, name := range byTopic.Elements() {
		if r.check(at, names.ValidateTopic(topic)) && r.element(at, name) {
			topics[topic] = parsed(r, at, name.(types.String), valid(names.ValidateTopic))
		}
	}
	return topics
}

// Read has no diagnostics about the group, as every later plan reads it too. The redrive has, if it has something to copy.
func (d *redrivePlanDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var config redrivePlanModel
	diags.Append(req.Config.Get(ctx, &config)...)
	query := config.query(diags)
	if d.cluster.requireKnown(diags); diags.HasError() {
		return
	}
	budget := d.cluster.budget(ctx, config.Timeouts.Read)
	limited, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	plan, view, err := d.cluster.redrives.Read(limited, query)
	if err == nil {
		config.redriveView, err = redriveViewOf(plan, view)
	}
	if err != nil {
		diags.AddError("The redrive's plan could not be read", wording.Failure(err, budget))
		return
	}
	d.cluster.readPlans.note(snapshotOf(config.Plan).ValueString())
	diags.Append(resp.State.Set(ctx, config)...)
}
