// Package bench is `make bench`. Its test, behind the build tag "bench", times the
// provider on one real broker against the floor, against Kafka's own tool, and
// against itself at a tenth of the size. A wrong result fails it; a missed target
// is only reported.
package bench

// Each group of the fleet stands at the same place in each partition of one topic.
const (
	Topic       = "orders"
	Partitions  = 10
	Records     = 10
	StartOffset = 4
	Lag         = Records - StartOffset
)

// Release is the commit that some rows compare with. It is built from git.
const Release = "5c0f78c"
