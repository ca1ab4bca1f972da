package copies

import (
	"fmt"
	"slices"
)

// Whole is the copy once the mirror has caught up.
func (d *Draw) Whole() Log {
	whole := d.Copy
	whole.Records = slices.Clone(whole.Records)
	for _, r := range d.Later {
		whole.add(r)
	}
	return whole
}

// Judge takes the offsets of the whole copy that a consumer is given. It returns the records that the group
// had yet to finish and is never given, and counts those that it had finished. A mirror's duplicates do not count.
func (d *Draw) Judge(isDelivered func(offset int64) bool) (lost []Record, repeats int64) {
	records := slices.DeleteFunc(d.Whole().Kept(), func(r Record) bool { return r.Kind == Marker })
	given := map[int64]bool{}
	for _, r := range records {
		if r.Origin != Standby && isDelivered(r.Offset) {
			given[r.Origin] = true
			if d.IsFinished(r.Origin) && !r.IsDuplicate {
				repeats++
			}
		}
	}
	for _, r := range records {
		isLostFromTheStandby := r.Origin == Standby && !isDelivered(r.Offset)
		isLostFromTheSource := r.Origin != Standby && !d.IsFinished(r.Origin) && !given[r.Origin]
		if isLostFromTheStandby || isLostFromTheSource {
			lost = append(lost, r)
		}
	}
	return lost, repeats
}

// String tells the draw. A record is its offset, its origin and its second.
func (d *Draw) String() string {
	spell := func(log Log) (records []string) {
		for _, r := range log.Kept() {
			records = append(records, fmt.Sprintf("%d:%d@%d%s", r.Offset, r.Origin, r.Time/1000%10_000, []string{"", "", "a", "m"}[r.Kind]))
		}
		return records
	}
	return fmt.Sprintf("timing %d, keeps offsets %t, %q; unfinished %v and from %d\nsource %v\ncopy %v\nand %d later",
		d.Timing, d.KeepsOffsets, d.Flaws, d.Unfinished, d.Frontier, spell(d.Source), spell(d.Copy), len(d.Later))
}
