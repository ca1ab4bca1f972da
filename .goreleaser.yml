# `make release` runs this on a tag. The Terraform Registry finds each file by its
# name, so the names here and in mk/release.mk must not change.
version: 2
project_name: terraform-provider-share

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags:
      - -s -w -X main.version={{ .Version }}
      - '{{ with index .Env "PROVIDER_ADDRESS" }}-X main.address={{ . }}{{ end }}'
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [zip]
    files: [LICENSE]

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

# The registry wants a detached signature of the checksums, without ASCII armour.
signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  # The registries want this name. Without it, goreleaser would need a git remote even to check this file.
  github:
    owner: '{{ index .Env "GITHUB_REPOSITORY_OWNER" }}'
    name: terraform-provider-share
  extra_files: *manifest
  prerelease: auto
