// Package kafka reaches a cluster: first contact, routing, retries, requests that
// are sent once, and the plain reads and group settings built on those.
//
// # Failure model
//
// A call returns a Go error only when it has nothing to say: the input is
// invalid, the cluster is unreachable, or the context ended. Everything else is
// an [status.Error] on the group, topic or partition that it concerns, beside the
// results of the others. A call's deadline is its context's.
//
// Reads are retried for longer than a failover takes. A read that is cancelled
// or expires returns no partial results. For writes, see [Send].
//
// # Why most requests are built by hand
//
// kadm's wrappers and kgo's routing resend a request when its connection dies,
// which for a mutation is a second write. They also wait on whichever broker
// they picked, even a frozen one, and keep connections of their own. So this
// package uses kgo for connections, one client for each address, and does its own
// discovery and retries. kadm makes the calls that are rare enough to get a new
// client for each try. Each other read says what kadm's would lose.
package kafka
