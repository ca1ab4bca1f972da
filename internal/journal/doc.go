// Package journal keeps runs on a Kafka topic, so that they outlast Terraform's state.
//
// # Protocol
//
// It needs no transactions, and leaves no lock to get stuck: every reader decides alike,
// from the log alone, which records count.
//
//  1. A runner reads to the end, adopts what it finds, and prepares the rest.
//  2. It appends an intent, which says how far it had read, and reads whatever has come before it since.
//  3. The intent is void if an overlapping intent was still open, or if any overlapping
//     record that counts has come since. Its owner then writes nothing, and starts again.
//  4. Otherwise the owner sends, never past the intent's budget, and appends the
//     outcome, which closes the intent.
//  5. Whoever finds an open intent reads its entries back, and closes it if that settles
//     them. Otherwise they close it as unknown, with a record that counts only if the
//     broker appended it a whole budget after the intent.
//
// An undo first appends a record after which each intent of its run is void.
//
// Records overlap if they share a group and a partition. A delete has all of its topic's.
package journal
