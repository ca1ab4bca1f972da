version: "2"

run:
  timeout: 10m
  build-tags: [kafka, faults, bench]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: provider, then reset, then shareoffsets.
    depguard:
      rules:
        terraform-stays-in-provider:
          files: ["**/internal/**", "!**/internal/provider/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-framework
              desc: only internal/provider knows Terraform
        wire-protocol-stays-in-core:
          files: ["!**/internal/shareoffsets/**", "!**/internal/kafkatest/**"]
          deny:
            - pkg: github.com/twmb/franz-go/pkg/kmsg
              desc: only internal/shareoffsets and internal/kafkatest build Kafka requests
        core-knows-no-lifecycle:
          files: ["**/internal/shareoffsets/**"]
          deny:
            - pkg: terraform.local/kafka/terraform-provider-share/internal/reset
              desc: reset imports shareoffsets, not the reverse
        test-clusters-stay-out-of-the-provider:
          files:
            - "**/internal/provider/**"
            - "**/internal/reset/**"
            - "**/internal/shareoffsets/**"
            - "**/internal/connection/**"
            - "!$test"
          deny:
            - pkg: terraform.local/kafka/terraform-provider-share/internal/kafkatest
              desc: kafkatest is never linked into the provider
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
