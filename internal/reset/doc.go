// Package reset runs a reset on a cluster, and judges its drift.
//
// Package history says what must run. [Engine.Prepare] compares that with the
// cluster and only reads, so it serves the plan too. [Engine.Execute] writes what was
// prepared, once, and reads back whatever Kafka did not confirm. A [Pin] freezes what
// the cluster said, so that an apply can be held to the offsets that were reviewed.
//
// An entry is one partition, or one topic of a delete. All that a person should hear
// of is a typed [Problem], [Notice] or [Step], which package wording puts into words.
package reset
