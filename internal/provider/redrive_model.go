package provider

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

type redriveModel struct {
	Plan           types.Object   `tfsdk:"plan"`
	Trigger        types.String   `tfsdk:"trigger"`
	AlsoDeliversTo types.List     `tfsdk:"also_delivers_to"`
	MaxRecords     types.Int64    `tfsdk:"max_records"`
	MaxPerSecond   types.Int64    `tfsdk:"max_per_second"`
	NotAfter       types.String   `tfsdk:"not_after"`
	Resolve        types.Map      `tfsdk:"resolve"`
	Timeouts       timeouts.Value `tfsdk:"timeouts"`

	redriveResults
	Review types.Object `tfsdk:"review"`
}

type redriveResults struct {
	Copied   types.Int64  `tfsdk:"copied"`
	Outcomes types.Map    `tfsdk:"outcomes"`
	Errors   types.Map    `tfsdk:"errors"`
	Complete types.Bool   `tfsdk:"complete"`
	RanAt    types.String `tfsdk:"ran_at"`
}

func redriveSchema(ctx context.Context) schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Has a group process selected records again, by appending a copy of each to its topic. The consumers keep running. A redrive cannot be undone.",
		Attributes: map[string]schema.Attribute{
			"plan": schema.SingleNestedAttribute{MarkdownDescription: "The `plan` of a `share_redrive_plan`.", Attributes: redrivePlanSchema, Required: true},
			"trigger": schema.StringAttribute{
				MarkdownDescription: "A name for this run, such as an incident's number. Each record is copied at most once under one trigger. To redrive dead letters that have come since, change the trigger.",
				Required:            true,
				Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"also_delivers_to": schema.ListAttribute{MarkdownDescription: "The other groups that read the destination topic. Naming a group here confirms that it may get the copies too.", ElementType: types.StringType, Optional: true},
			"max_records": schema.Int64Attribute{
				MarkdownDescription: "Refuse the redrive if it has more records than this.", Optional: true, Validators: []validator.Int64{int64validator.AtLeast(0)},
			},
			"max_per_second": schema.Int64Attribute{
				MarkdownDescription: "Copy at most this many records a second.", Optional: true, Validators: []validator.Int64{int64validator.AtLeast(1)},
			},
			"not_after": schema.StringAttribute{MarkdownDescription: "Refuse to start copying after this time.", Optional: true},
			"resolve": schema.MapAttribute{
				MarkdownDescription: "Your decision on each held partition, as in `{ \"orders:0\" = \"accept\" }`. `retry` copies the unconfirmed records, perhaps a second time. `accept` leaves them, and also the records that Kafka refused.", ElementType: types.StringType, Optional: true,
			},

			"review":   reviewSchema,
			"copied":   schema.Int64Attribute{MarkdownDescription: "How many copies Kafka has confirmed, or the provider has found in the topic.", Computed: true},
			"outcomes": schema.MapAttribute{MarkdownDescription: "Each partition's outcome: `succeeded`, `accepted`, `not_attempted`, `failed` or `unknown`. Where its records differ, this is the outcome that most needs your attention.", ElementType: types.StringType, Computed: true},
			"errors":   schema.MapAttribute{MarkdownDescription: "Why the redrive is not complete, by partition.", ElementType: types.StringType, Computed: true},
			"complete": schema.BoolAttribute{MarkdownDescription: "True once each record has been copied, by this run or another, or you have chosen to leave it.", Computed: true},
			"ran_at":   schema.StringAttribute{MarkdownDescription: "When a copy was last confirmed.", Computed: true},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long the checks, and then each batch of copies, may take when the resource is created. Defaults to the provider's `timeout`.",
			Update: true, UpdateDescription: "How long each may take in a later apply.",
		})},
	}
}

// job has no plan while that is unknown.
func (m redriveModel) job(diags *diag.Diagnostics) redrive.Job {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	job := redrive.Job{
		Plan:           r.redrivePlan(m.Plan),
		Trigger:        m.Trigger.ValueString(),
		AlsoDeliversTo: r.sortedNames(path.Root("also_delivers_to"), m.AlsoDeliversTo, names.ValidateGroupID),
		MaxRecords:     m.MaxRecords.ValueInt64Pointer(),
		MaxPerSecond:   m.MaxPerSecond.ValueInt64(),
		NotAfter:       parsed(r, path.Root("not_after"), m.NotAfter, request.ParseTime),
		Resolve:        r.decisions(path.Root("resolve"), m.Resolve),
	}
	for key := range job.Resolve {
		if key.IsTopic() {
			r.check(path.Root("resolve"), errors.New(`the keys of a redrive's resolve are partitions, as in { "orders:0" = "retry" }`))
		}
	}
	return job
}

func unknownRedriveResults() redriveResults {
	texts := types.MapUnknown(types.StringType)
	return redriveResults{types.Int64Unknown(), texts, texts, types.BoolUnknown(), types.StringUnknown()}
}

func redriveResultsOf(report redrive.Report, failures []wording.Note) redriveResults {
	outcomes, errors := map[string]string{}, map[string]string{}
	for p, progress := range report.Standing {
		outcomes[p.String()] = string(progress.Outcome())
	}
	for _, note := range failures {
		errors[note.Key.String()] = note.Summary + ". " + note.Detail
	}
	results := redriveResults{
		Copied: types.Int64Value(report.Standing.Copied().Count()), Outcomes: textsValue(outcomes), Errors: textsValue(errors),
		Complete: types.BoolValue(report.State.IsComplete),
	}
	if !report.CopiedAt.IsZero() {
		results.RanAt = types.StringValue(report.CopiedAt.UTC().Format(time.RFC3339))
	}
	return results
}

// writtenRedrives has the redrives in Terraform's state that may have copied, for a replacement, which gets no state.
type writtenRedrives struct{ runs sync.Map }

func (w *writtenRedrives) note(rawState []byte) {
	var stored struct {
		Plan struct {
			GroupID string `json:"group_id"`
		}
		Trigger  string
		Copied   int64
		Outcomes map[string]status.Outcome
	}
	_ = json.Unmarshal(rawState, &stored) // The framework reports a state that is damaged.
	mayHaveCopied := stored.Copied > 0
	for _, outcome := range stored.Outcomes {
		mayHaveCopied = mayHaveCopied || outcome == status.Unknown
	}
	if mayHaveCopied {
		w.runs.Store(redrive.RunID{Group: stored.Plan.GroupID, Trigger: stored.Trigger}, true)
	}
}

func (w *writtenRedrives) has(job redrive.Job) bool {
	_, has := w.runs.Load(redrive.RunID{Group: job.Plan.Group, Trigger: job.Trigger})
	return has
}
