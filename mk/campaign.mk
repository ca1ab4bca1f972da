.PHONY: campaign

RUNS ?= 10000

campaign: ## Search 10,000 seeded runs, without a journal and with one, and 2,000 redrives, for a broken promise
	$(roomy_heap) go test -count 1 -timeout 2h -v ./internal/dev/campaign -runs $(RUNS)
