// Package campaign has only tests: a seeded search for a broken promise.
//
// Each run plays Terraform to the real provider server, in this process, against the simulated
// cluster and on a fake clock. It draws one reset, a fleet or a restore, and takes that through a few
// plans and applies. Between them come edits, consumers, groups and topics that come and go, and lost
// state. During them come faults, kills, rival pipelines and undos.
//
// The judge sees what a user can, the configuration, the exit code and the results, and what the
// brokers did to each record. It shares no logic with the provider:
//
//   - rules_test.go: the four rules of a run, the first of which is that nothing is written twice unasked.
//   - records_test.go: no record is dropped unasked, and guards hold for a whole run.
//   - claims_test.go: a success, a rollback and complete are true of the brokers.
//   - start_at_test.go: a share_group, applied in between, moves no offset and gives each first one once.
//
// Redrives have runs of their own, a fifth as many, in the files redrive_*_test.go. They draw letters
// and replays of the log, writes that land late, dead leaders, retention in the destination, new
// journals and rival pipelines. Their judge, in redrive_rules_test.go, reads the brokers' logs.
//
// It excuses only what a limit of Kafka forces, and names that limit in place. For resets it does not draw
// retention, transactions, wait_for_empty, or two resources in one apply.
//
//	go test ./internal/dev/campaign -runs 10000            # make campaign
//	go test ./internal/dev/campaign -from 10001 -steps 12  # other seeds, and longer runs
//	go test ./internal/dev/campaign -seed 1234 -v          # replay one run, with its story
//	go test ./internal/dev/campaign -run Redrive -redrives 1000
//
// A seed fixes every draw, and not the order in which goroutines run. So a run with a race or a
// fleet may take a few tries to fail again: add -count 20.
package campaign
