.PHONY: testdowngrade

testdowngrade: ## Build the last release from git's history, and have it use today's journal
	$(use_cli); SHARE_TEST_KAFKA=$(KAFKA) $(go_test) -count 1 -tags history ./internal/provider -run '$(call tests_in,internal/provider/downgrade_test.go)'
