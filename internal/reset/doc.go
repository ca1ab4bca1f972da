// Package reset decides what a reset writes, writes it, and judges drift.
//
// A reset is not idempotent, so every decision rests on a [Record] of what was
// asked before and what became of it. [Decide] compares a [Spec] with that record
// and says what runs; it is a pure function. An [Engine] checks that work against
// the cluster, writes it once, and returns the next record.
//
// An entry is one partition, or one topic of a delete. It is written again only
// when a person asks: by a new trigger, a changed target, or a decision. The one
// exception is an entry that the broker refused or never got, which is retried
// for as long as nothing has moved.
package reset
