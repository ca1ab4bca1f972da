// Package acknowledge finishes offsets just after an alter, which has erased a group's
// acknowledgements. In a share session, without joining the group, it acquires a partition from
// its start offset to the last one wanted. It then accepts, rejects and releases in one request.
//
// # Failure model
//
// It can only err towards a repeat: it accepts and rejects nothing but what its [Acknowledgements] name.
//
// The danger is the release. Acquiring counts as a delivery, and at the delivery count limit,
// which can be 2, Kafka archives a record that is released, whose lock expires or whose session
// ends. So no offset is acquired twice:
//
//   - A partition must stand as an alter leaves it, and no member may have come since.
//   - Nothing is released before the partition's last fetch, and no fetch is sent on locks that
//     are about to expire. They are renewed in time, if the group allows that.
//   - A partition is tried again only if nothing was acquired from it.
//
// For the same reason, [Client.Run] must not be called again for a partition without a new alter.
//
// Two races remain. A consumer can take and release a record in the moment between a look at the
// group and a fetch. And a fetch can land after the earlier ones' locks have expired, as when the
// broker or this process stalls. [Result.AtRisk] names the records in both cases, and another alter
// to the start offset brings them back.
package acknowledge
