// Package shareoffsets reads and changes the offsets of Kafka share groups: a
// batched query, an alter and a delete. Its failure model is package kafka's.
//
// A mutation is not idempotent: sent twice, it replays or skips records. So
// [Client.Alter] and [Client.Delete] give each entity a [status.Outcome], and send it
// again only if the coordinator turned it away or the request provably never
// left. Whatever may have been written without a confirmation is [status.Unknown].
// Success is never inferred from silence.
//
// The three requests are built by hand. kadm's mutations are sent again when their
// reply is lost, and its describe drops every group if one is denied.
package shareoffsets
