// Package shareoffsets reads and changes the offsets of Kafka share groups.
//
// # Failure model
//
// A call returns a Go error only when it has nothing to say: the input is
// invalid, the cluster is unreachable, or the context ended. Everything else is
// an [Error] on the group, topic or partition that it concerns, beside the
// results of the others.
//
// Reads are retried for longer than a failover takes. A read that is cancelled
// or expires returns no partial results.
//
// A mutation is not idempotent: sent twice, it replays or skips records. So
// [Client.Alter] and [Client.Delete] give each entity an [Outcome], and send it
// again only if the coordinator turned it away or the request provably never
// left. Whatever may have been written without a confirmation is [Unknown].
// Success is never inferred from silence.
//
// # Why requests are built by hand
//
// kadm's wrappers and kgo's routing resend a request when its connection dies,
// which for a mutation is a second write. They also wait on whichever broker
// they picked, even a frozen one. This package uses kgo for connections only,
// one client for each address, and does its own discovery and retries.
package shareoffsets
