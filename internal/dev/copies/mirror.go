package copies

import (
	"slices"
	"time"
)

// The flaws of a copy.
const (
	Behind      = "behind"
	Cut         = "cut by retention"
	KeptLonger  = "kept longer"
	Compacted   = "compacted"
	Restamped   = "restamped"
	Duplicated  = "with duplicates"
	ProducedTo  = "with records produced on the standby"
	Backdated   = "with backdated records produced on the standby"
	flawsChance = 4
)

// Has reports whether the copy has a flaw.
func (d *Draw) Has(flaw string) bool { return slices.Contains(d.Flaws, flaw) }

func (d *Draw) draws(flaw string) bool {
	isDrawn := d.oneIn(flawsChance)
	if isDrawn {
		d.Flaws = append(d.Flaws, flaw)
	}
	return isDrawn
}

func (d *Draw) drawCopy() {
	d.KeepsOffsets = d.oneIn(3)
	mirrored := d.Source.Records
	if !d.KeepsOffsets {
		mirrored = d.whatAMirrorReads()
		d.Copy.Start = d.upTo(5)
		d.Copy.End = d.Copy.Start
	}
	var rest []Record
	if d.draws(Behind) {
		arrived := d.startOfBatch(mirrored, d.random.IntN(len(mirrored)+1))
		mirrored, rest = mirrored[:arrived], mirrored[arrived:]
	}
	if !d.KeepsOffsets {
		// It can no longer read what the source has removed.
		rest = slices.DeleteFunc(slices.Clone(rest), func(r Record) bool { return r.Origin < d.Source.Start })
	}
	if !d.KeepsOffsets && d.draws(Duplicated) {
		for _, r := range mirrored[d.random.IntN(len(mirrored)+1):] {
			r.IsDuplicate = true
			mirrored = append(slices.Clip(mirrored), r)
		}
	}
	produced := d.drawProducedOnTheStandby()
	switch {
	case d.KeepsOffsets && produced != nil:
		rest = nil // Their offsets are taken.
	case produced != nil && d.oneIn(2):
		produced, rest = append(produced, rest...), nil
	}
	for _, r := range slices.Concat(mirrored, produced) {
		d.Copy.add(r)
	}
	d.Later = rest
	d.age()
}

// whatAMirrorReads has no markers, and aborted records only for a mirror that reads those too.
func (d *Draw) whatAMirrorReads() (read []Record) {
	records := d.Source.Kept()
	// Nothing in the source tells whether times recur in what it has removed.
	if isInOrder := d.Timing != Repeated && d.Timing != Disordered; isInOrder && d.Source.Start > 0 && d.draws(KeptLonger) {
		records = d.Source.Records
	}
	readsAborted := d.oneIn(2)
	for _, r := range records {
		if r.Kind != Marker && (r.Kind != Aborted || readsAborted) {
			r.Kind = Plain
			read = append(read, r)
		}
	}
	return read
}

// startOfBatch keeps a copy with the source's offsets from ending inside a transaction.
func (d *Draw) startOfBatch(records []Record, i int) int {
	for d.KeepsOffsets && 0 < i && i < len(records) && records[i-1].Batch == records[i].Batch {
		i--
	}
	return i
}

func (d *Draw) drawProducedOnTheStandby() (produced []Record) {
	if !d.draws(ProducedTo) {
		return nil
	}
	isBackdated := d.draws(Backdated)
	for i := range 1 + d.random.IntN(40) {
		at := d.Now.Add(time.Second).UnixMilli() + int64(i)
		switch {
		case isBackdated && d.oneIn(4):
			at = d.timeOf(d.random.IntN(30))
		case d.Timing == SomeMissing && isBackdated:
			at = -1
		}
		produced = append(produced, Record{Time: at, Origin: Standby, Batch: -1})
	}
	return produced
}

func (d *Draw) age() {
	if d.draws(Restamped) {
		d.Copy.IsRestamped = true
		for i, r := range d.Copy.Records {
			// A prompt mirror's times are much like the source's.
			d.Copy.Records[i].Time = d.Now.Add(-time.Hour).UnixMilli() + int64(r.Batch+2)*1000
			if r.Origin == Standby {
				d.Copy.Records[i].Time = d.Now.Add(time.Second).UnixMilli()
			}
		}
	}
	if d.draws(Cut) {
		d.Copy.Start += d.upTo(d.Copy.End - d.Copy.Start)
	}
	if d.draws(Compacted) {
		d.compact()
	}
}

// compact removes records at random. A duplicate has its original's key, and so does not go before it.
func (d *Draw) compact() {
	isKept := map[int64]bool{}
	d.Copy.Records = slices.DeleteFunc(d.Copy.Records, func(r Record) bool {
		mustStay := r.Kind == Marker || r.IsDuplicate && isKept[r.Origin]
		isKept[r.Origin] = mustStay || !d.oneIn(3)
		return !isKept[r.Origin]
	})
}

// CloseGaps numbers a compacted copy's records again, for a log that cannot be given gaps.
func (d *Draw) CloseGaps() {
	if !d.Has(Compacted) {
		return
	}
	kept := d.Copy.Kept()
	d.Copy.Records, d.Copy.End = nil, d.Copy.Start
	for _, r := range kept {
		d.Copy.add(r)
	}
}
