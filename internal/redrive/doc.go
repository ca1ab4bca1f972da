// Package redrive has a group process some records again, by appending copies of them while its consumers run.
//
// [Engine.Read] makes a [Plan]: it follows the group's dead letters, or takes a window of the log, looks
// at each source record, and checks the destination. [Engine.Apply] then goes like this:
//
//  1. It reads the group's redrives from the journal into a ledger.
//  2. It checks what is left to copy. Every refusal comes here.
//  3. The first apply stores its selection. From then on the trigger stands for those records.
//  4. Each partition goes in chunks: an intent in the journal, the copies, and their outcome.
//
// # Once only
//
// An intent claims its records, and names the destination's end and a new producer ID. The nth
// record of the chunk is only ever sent with sequence n under that ID, so the broker takes it once.
//
//   - Every reader decides alike, from the journal alone, whether an intent counts. It is void if another
//     chunk has claimed any of its records.
//   - Whoever finds a chunk in doubt reads the destination back. What is there is copied. Absence proves
//     nothing, as a write can land late, so they store an intent that joins the chunk, and send the rest under its ID.
//   - A chunk gives up its claim on the rest only once all who joined it know that they have not written it,
//     or a person answers "retry". An answer counts only in the run that it is given in.
//
// Contents pass through in bounded memory, and reach no plan, state, log or journal.
package redrive
