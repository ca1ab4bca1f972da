name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  make:
    name: make ${{ matrix.targets }}
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        targets:
          - campaign
          - testdowngrade KAFKA=4.4.0
          - testfaults
          - testhardship
          - testmatrix
          - testrelease
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # to build earlier releases
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      # The make targets fetch Terraform and OpenTofu with it, at the versions they pin.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make ${{ matrix.targets }}
