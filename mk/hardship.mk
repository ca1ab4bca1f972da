.PHONY: testhardship

# The test of a journal of any length would take hours under a quota.
testhardship: ## Run the once-only tests with the journal tiered and slow, and under quotas
	$(use_cli); for hardship in tiered quotas; do \
		SHARE_TEST_HARDSHIP=$$hardship SHARE_TEST_KAFKA=$(or $(KAFKA),$(DEFAULT_KAFKA)) \
			go test -timeout 30m -count 1 -parallel 8 -tags kafka $(TESTFLAGS) ./internal/provider \
			-run '$(call tests_in,internal/provider/once_only_test.go)' -skip OfAnyLength; \
	done
