// Package released has only tests: what a release stored opens whole, and causes no new write.
//
// testdata/f096eb6.jsonl.gz has a line for each of some 400 applies of that release's
// campaign: the configuration, the state and the results that it saved, what it would have
// written next, and its pin, journal and audit trail where it had them. Never edit it.
package released
