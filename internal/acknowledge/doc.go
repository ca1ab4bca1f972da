// Package acknowledge finishes offsets just after an alter, which has erased a group's
// acknowledgements. In a share session, without joining the group, it acquires a partition from
// its start offset to the last one wanted. It then accepts, rejects and releases in one request.
//
// # Failure model
//
// It can only err towards a repeat: it accepts and rejects nothing but what a [Wish] names.
//
// The danger is the release. Acquiring counts as a delivery, and at the delivery count limit,
// which can be 2, Kafka archives a record that is released, whose lock expires or whose session
// ends. So no offset is acquired twice:
//
//   - A partition must stand as an alter leaves it, and no member may have come since.
//   - Nothing is released before the partition's last fetch, and locks are renewed in time.
//   - A partition is tried again only if nothing was acquired from it.
//
// For the same reason, [Client.Run] must not be called again for a partition without a new alter.
//
// Two races remain. A consumer can take and release a record in the moment between a look at the
// group and a fetch: [Result.AtRisk] tells of that. And a broker that freezes for longer than the
// locks last can then serve a later fetch that we have given up on. The result has an error then,
// and in both cases another alter to the start offset brings every record back.
package acknowledge
