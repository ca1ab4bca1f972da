# ROWS is a regular expression over the benchmark's parts, such as 'tool-|scale-read'.
ROWS   ?= .
ROUNDS ?= 5

.PHONY: bench

bench: ## Time the provider on real Kafka, and print a table of medians and targets
	@$(use_cli); SHARE_TEST_KAFKA=$(KAFKA) go test -tags bench -timeout 1h -count 1 -v ./internal/dev/bench -run 'TestSpeed/($(ROWS))' -rounds $(ROUNDS)
