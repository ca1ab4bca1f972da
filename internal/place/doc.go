// Package place has the arithmetic of offsets: sets of them, a group's position, and the distance of a move. It does no I/O.
package place

// None is Kafka's value for an offset or lag that is absent or unavailable.
const None = -1
