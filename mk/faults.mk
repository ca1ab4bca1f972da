.PHONY: testfaults

testfaults: ## Kill, stop and freeze one of three real brokers under Terraform
	$(use_cli); SHARE_TEST_KAFKA=$(or $(KAFKA),$(DEFAULT_KAFKA)) \
		go test -timeout 30m -count 1 -v -tags faults -run '^TestOutage' -p 1 $(TESTFLAGS) ./internal/acknowledge ./internal/provider
