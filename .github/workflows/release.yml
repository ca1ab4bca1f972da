# A tag such as v1.2.3 becomes a signed GitHub release, which the Terraform Registry
# picks up. The secrets GPG_PRIVATE_KEY and GPG_PASSPHRASE hold the signing key that
# the registry knows.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for the list of changes since the last tag
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # make fetches goreleaser with it, at the version that it pins.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - id: gpg
        uses: crazy-max/ghaction-import-gpg@v6
        with:
          gpg_private_key: ${{ secrets.GPG_PRIVATE_KEY }}
          passphrase: ${{ secrets.GPG_PASSPHRASE }}
      - run: make release ADDRESS="$GITHUB_REPOSITORY_OWNER/share"
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          GPG_FINGERPRINT: ${{ steps.gpg.outputs.fingerprint }}
