// Package reset runs a reset on a cluster.
//
// Package run says what must be written. [Engine.Preview] compares that with the cluster,
// and only reads. [Engine.Apply] makes the same check, writes once, and reads back
// whatever Kafka did not confirm. A [Pin] freezes what the cluster said, so that an apply
// can be held to the offsets that were reviewed.
//
// An entry is one partition, or one topic of a delete. All that a person should hear
// of is a typed [Problem], [Notice] or [Step], which package wording puts into words.
package reset
