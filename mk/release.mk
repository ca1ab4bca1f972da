# Release archives. `dist` needs only Go and zip, and gives the same file names as
# `release`, which has goreleaser sign them and publish them.

PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64
DIST ?= dist

dist_name = terraform-provider-share_$(VERSION)
sha256sum = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

use_goreleaser = goreleaser=$$(scripts/tool goreleaser 2.11.2); export PROVIDER_ADDRESS='$(ADDRESS)'

.PHONY: dist release snapshot testrelease

dist: ## Build a zip for each of PLATFORMS, with checksums, in dist/
	mkdir -p "$(DIST)"
	rm -f "$(DIST)"/$(dist_name)_*
	set -e; for platform in $(PLATFORMS); do \
		binary="$(DIST)/terraform-provider-share_v$(VERSION)"; \
		case $$platform in windows_*) binary="$$binary.exe" ;; esac; \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} \
			go build -ldflags "-s -w $(stamps)" -o "$$binary" .; \
		zip -q -j -X "$(DIST)/$(dist_name)_$$platform.zip" "$$binary" LICENSE; \
		rm "$$binary"; \
	done
	cp terraform-registry-manifest.json "$(DIST)/$(dist_name)_manifest.json"
	cd "$(DIST)" && $(sha256sum) $(dist_name)_*.zip $(dist_name)_manifest.json > $(dist_name)_SHA256SUMS

release: ## Sign and publish the tag at HEAD; needs GITHUB_TOKEN and GPG_FINGERPRINT
	$(use_goreleaser); "$$goreleaser" release --clean

snapshot: ## Build a release in dist/, without signing or publishing it
	$(use_goreleaser); "$$goreleaser" check && "$$goreleaser" release --snapshot --clean --skip=sign

testrelease: snapshot ## Install a snapshot through a network mirror, and move a released state to it
	$(use_cli); SHARE_TEST_DIST='$(CURDIR)/dist' SHARE_TEST_KAFKA=$(or $(KAFKA),$(DEFAULT_KAFKA)) $(go_test) -count 1 -tags kafka -run NetworkMirror ./internal/provider
