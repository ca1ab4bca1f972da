// Package campaign has only tests: a seeded search for a broken promise.
//
// Each run drives the real reset engine and Kafka client against the simulated cluster,
// on a fake clock, through random edits, faults, consumption, plans and applies. It is
// judged by the four rules, over what a user can see: the configuration, the exit code,
// the results, and the cluster's ledger of writes. The judges share no logic with the engine.
//
//	go test ./internal/dev/campaign -runs 10000   # make campaign
//	go test ./internal/dev/campaign -seed 1234 -v # replay one run, with its story
package campaign
