package fleet

import "terraform.local/kafka/terraform-provider-share/internal/reset"

// Done is what one apply has written, as far as Kafka has confirmed it.
type Done struct {
	// Groups are in no order.
	Groups []GroupDone
	// Previewed is what the plan showed. It is nil for a run that had begun, whose preview is read afresh and not kept.
	Previewed *reset.Tally
}

// GroupDone is a [reset.Done] without its moves, of which a fleet has too many to keep.
type GroupDone struct {
	ID string
	reset.Tally
	// CanBeUndone is false for a group that had no offsets. WithoutUndo counts the partitions in which it had none.
	CanBeUndone bool
	WithoutUndo int
}

func (d *Done) add(group string, own reset.Done) {
	if len(own.Moves) > 0 {
		d.Groups = append(d.Groups, GroupDone{group, reset.TallyOf(own.Moves), own.CanBeUndone(), len(own.WithoutUndo())})
	}
}

// asPreviewed is for [Done], and must be asked before the roster's plan is stored.
func (r *roster) asPreviewed() *reset.Tally {
	if len(r.unstored) < len(r.pins) {
		return nil
	}
	return &r.job.Plan.Total
}
