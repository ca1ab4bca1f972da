# Each row is a Kafka release, a CLI and its version, and the tests to run.
# Kafka 4.1 cannot reset, so it has tests of its own.
MATRIX ?= \
	4.1.2:terraform:$(TERRAFORM_VERSION):Kafka41 \
	4.2.0:terraform:$(TERRAFORM_VERSION):all \
	4.3.2:terraform:$(TERRAFORM_VERSION):all \
	4.4.0:terraform:$(TERRAFORM_VERSION):all \
	4.4.0:terraform:1.5.7:all \
	4.4.0:tofu:$(TOFU_VERSION):all

.PHONY: testmatrix

testmatrix: ## Run the acceptance tests on each supported Kafka, Terraform and OpenTofu
	@MAKE='$(MAKE)' scripts/matrix $(MATRIX)
