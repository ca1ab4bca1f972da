// Package campaign has only tests: a seeded search for a broken promise.
//
// Each run drives the real reset engine and Kafka client against the simulated
// cluster, on a fake clock, through random edits, faults, consumption and applies.
// A model that shares no code with the engine says what each apply may and must
// write, and the cluster's ledger says what it did.
//
//	go test ./internal/dev/campaign -runs 10000   # make campaign
//	go test ./internal/dev/campaign -seed 1234 -v # replay one run, with its story
package campaign
