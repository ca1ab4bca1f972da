SHELL       := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help

VERSION ?= 0.1.0
# ADDRESS is the source under which the provider is built and installed.
ADDRESS := $(shell sed -n 's/^const Address = "\(.*\)"/\1/p' internal/provider/provider.go)
BINARY  := terraform-provider-share
stamps   = -X main.version=$(VERSION) -X main.address=$(ADDRESS)

# CLI is terraform or tofu. KAFKA is a release such as 4.4.0; demo and sandbox use
# the simulated cluster without it.
CLI           ?= terraform
KAFKA         ?=
DEFAULT_KAFKA := $(shell sed -n 's/^const DefaultVersion = "\(.*\)"/\1/p' internal/dev/kafkatest/cluster.go)
TESTFLAGS     ?=

TERRAFORM_VERSION ?= 1.15.5
TOFU_VERSION      ?= 1.11.5
LINT_VERSION      := 2.12.2
ACTIONLINT_VERSION := 1.7.12

# Each of these prints a program's path, and fetches the program on first use.
find_terraform = scripts/tool terraform $(TERRAFORM_VERSION)
find_tofu      = scripts/tool opentofu $(TOFU_VERSION) tofu
use_cli        = TF_ACC_TERRAFORM_PATH=$$($(find_$(CLI))); export TF_ACC_TERRAFORM_PATH

# The simulated cluster and the linker spend half of their time on garbage without it.
roomy_heap := GOGC=400

# Tests of features that a CLI does not have are left out by name.
lacking_tofu      = OnTerraform114
lacking_terraform = $(if $(filter 1.5.%,$(TERRAFORM_VERSION)),OnTerraform114|Function|WithAMock)
go_test           = $(roomy_heap) go test -timeout 30m $(if $(lacking_$(CLI)),-skip '$(lacking_$(CLI))') $(TESTFLAGS)

# The packages whose tests run on whichever cluster is selected.
CLUSTER_PACKAGES := ./internal/dev/kafkatest ./internal/shareoffsets ./internal/sharestate ./internal/acknowledge ./internal/provider

# tests_in is a pattern for the tests of some files.
tests_in = ^($(shell grep -ho '^func Test[A-Za-z0-9]*' $(1) | cut -c 6- | paste -sd '|' -))$$

export CHECKPOINT_DISABLE := 1

# All targets compile as a release does, so they test what ships and share one build cache.
export CGO_ENABLED := 0
export GOFLAGS     := $(shell go env GOFLAGS) -trimpath

.PHONY: help build install demo sandbox test golden testrace testacc lint docs docs-check

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 14

build: ## Build the provider
	go build -ldflags '$(stamps)' -o $(BINARY) .

PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
install_dir = $(PLUGIN_DIR)/$(ADDRESS)/$(VERSION)/$(shell go env GOOS)_$(shell go env GOARCH)

install: ## Put the provider where terraform init and tofu init find it
	go build -ldflags '$(stamps)' -o '$(install_dir)/$(BINARY)_v$(VERSION)$(shell go env GOEXE)' .
	@echo 'Installed $(ADDRESS) $(VERSION). After installing a new build, delete .terraform.lock.hcl where you used the old one.'

demo: ## Apply a reset and a redrive on a throwaway cluster
	@$(use_cli); go run ./internal/dev/demo -kafka '$(KAFKA)'

sandbox: ## Keep a throwaway cluster up for your own configuration
	@$(use_cli); go run ./internal/dev/demo -kafka '$(KAFKA)' -sandbox

# Many acceptance tests wait, for a timeout or for the broker, so more of them run at once than there are cores.
test: ## Run unit, property and acceptance tests on the simulated cluster
	$(use_cli); SHARE_TEST_KAFKA= $(go_test) -vet off -parallel 8 ./internal/provider ./...

golden: ## Rewrite the golden files, and the output that the guides show
	$(use_cli); SHARE_TEST_KAFKA= $(go_test) -vet off ./internal/provider -run Golden -update

# The race detector needs cgo. The provider that a test builds for the CLI does not, and is out of its sight.
race = SHARE_TEST_KAFKA= CGO_ENABLED=1 $(go_test) -vet off -race -exec 'env CGO_ENABLED=0'

testrace: ## Run the tests that have the product in their own process, under the race detector
	$(race) $$(go list ./... | grep -v '/internal/provider$$')
	$(use_cli); $(race) ./internal/provider -run '$(call tests_in,$(shell grep -l inProcess internal/provider/*_test.go))'

testacc: ## Run the acceptance tests on real Kafka
	$(use_cli); SHARE_TEST_KAFKA=$(or $(KAFKA),$(DEFAULT_KAFKA)) $(go_test) -count 1 -p 1 -parallel 4 -tags kafka $(CLUSTER_PACKAGES)

# The linter's cache keeps the paths of the checkout that filled it, and another checkout would then miss their nolint comments.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint
lint: ## Run golangci-lint, lint the workflows, and check the examples' format
	linter=$$(scripts/tool golangci-lint $(LINT_VERSION)); "$$linter" run
	linter=$$(scripts/tool actionlint $(ACTIONLINT_VERSION)); "$$linter" .github/workflows/*.yml
	terraform=$$($(find_terraform)); "$$terraform" fmt -check -diff -recursive examples

DOCS_DIR ?= docs

docs: ## Generate docs/ from templates/ and examples/
	terraform=$$($(find_terraform)); PATH="$$(dirname "$$terraform"):$$PATH" TF_CLI_CONFIG_FILE=/dev/null \
		go tool -modfile tools/go.mod tfplugindocs generate --provider-name share --rendered-website-dir $(DOCS_DIR) >/dev/null

docs-check: ## Fail if docs/ is stale
	$(MAKE) --no-print-directory docs DOCS_DIR=.cache/docs
	diff -ru docs .cache/docs || { echo 'docs/ is stale: run make docs.' >&2; exit 1; }

include $(wildcard mk/*.mk)
