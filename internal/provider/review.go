package provider

import (
	"crypto/sha256"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// reviewSchema is the same in each resource that runs a plan, so that one policy can judge them all.
var reviewSchema = schema.SingleNestedAttribute{
	MarkdownDescription: "What the apply will do, for a policy to read in `terraform show -json`. Read it only while `complete` is unknown, as it keeps its old value otherwise. " +
		"A figure that the plan could not confirm is unknown. Null without `plan`.",
	Computed: true,
	Attributes: map[string]schema.Attribute{
		"partitions": schema.Int64Attribute{Description: "How many partitions it writes, at most. A topic whose offsets are deleted counts as one.", Computed: true},
		"replayed":   schema.Int64Attribute{Description: "How many records it replays or copies, as the groups stand when it is planned. Null if some partition cannot be counted.", Computed: true},
		"skipped":    schema.Int64Attribute{Description: "How many unfinished records it skips, at most. Null if some partition cannot be counted.", Computed: true},
		"first_run":  schema.BoolAttribute{Description: "True if it writes just what the plan's `markdown` shows, and does not go on with an earlier apply.", Computed: true},
	},
}

var (
	reviewType    = reviewSchema.GetType().(types.ObjectType)
	unknownReview = types.ObjectUnknown(reviewType.AttrTypes)
)

// review is the attribute of that name. Terraform plans again during the apply, and fails if a known
// value has moved. So what is known of it follows from the pinned plan, and never from a new reading.
type review struct {
	partitions, replayed, skipped types.Int64
	firstRun                      types.Bool
}

func reviewOf(total reset.Tally, isFirstRun bool) review {
	r := review{partitions: types.Int64Value(int64(total.Entries)), firstRun: types.BoolValue(isFirstRun)}
	// A sum that leaves entries out would let a policy pass what it cannot see.
	if total.Unmeasured == 0 {
		r.replayed, r.skipped = types.Int64Value(total.Replayed.Most), types.Int64Value(total.Skipped.Most)
	}
	return r
}

// confirmedBy makes each figure unknown that the preview exceeds, as when a run goes on with the offsets of an earlier plan.
func (r review) confirmedBy(preview review) review {
	confirm := func(planned, previewed types.Int64) types.Int64 {
		isExceeded := previewed.IsNull() || previewed.ValueInt64() > planned.ValueInt64()
		if isExceeded && !planned.IsNull() {
			return types.Int64Unknown()
		}
		return planned
	}
	r.partitions = confirm(r.partitions, preview.partitions)
	r.replayed = confirm(r.replayed, preview.replayed)
	r.skipped = confirm(r.skipped, preview.skipped)
	if !preview.firstRun.ValueBool() {
		r.firstRun = types.BoolUnknown()
	}
	return r
}

func (r review) value() types.Object {
	return types.ObjectValueMust(reviewType.AttrTypes, map[string]attr.Value{
		"partitions": r.partitions, "replayed": r.replayed, "skipped": r.skipped, "first_run": r.firstRun,
	})
}

// appliedReview has null in place of what is still unknown.
func appliedReview(planned types.Object) types.Object {
	if !untyped(planned).IsFullyKnown() {
		known := func(name string) (figure types.Int64) {
			if value, is := planned.Attributes()[name].(types.Int64); is && !value.IsUnknown() {
				figure = value
			}
			return figure
		}
		return review{partitions: known("partitions"), replayed: known("replayed"), skipped: known("skipped")}.value()
	}
	return planned
}

// readPlans has the snapshots that this provider's data sources have returned. It tells the plan that people
// review from the one that Terraform makes again during the apply, for which it reads no data source again.
type readPlans struct{ digests sync.Map }

func (p *readPlans) note(snapshot string) { p.digests.Store(sha256.Sum256([]byte(snapshot)), true) }

// reviewFor is the planned value for a configured plan. preview is nil if there is none.
func (p *readPlans) reviewFor(plan types.Object, pinned review, preview *review) types.Object {
	_, isForPeople := p.digests.Load(sha256.Sum256([]byte(snapshotOf(plan).ValueString())))
	switch {
	case !isForPeople:
		return pinned.value()
	case preview == nil:
		return unknownReview
	}
	return pinned.confirmedBy(*preview).value()
}
