version: "2"

run:
  timeout: 10m
  build-tags: [kafka, faults, bench, history]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gochecksumtype
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
      check: [switch, map]
      explicit-exhaustive-map: true
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        terraform-stays-in-provider:
          files: ["**/internal/**", "!**/internal/provider/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-framework
              desc: only internal/provider knows Terraform
        wire-protocol-stays-in-the-clients:
          files: ["!**/internal/{shareoffsets,kafka,dev/kafkatest}/**"]
          deny:
            - pkg: github.com/twmb/franz-go/pkg/kmsg
              desc: only shareoffsets, kafka and kafkatest build Kafka requests
        dev-stays-out-of-the-provider:
          files: ["!**/internal/dev/**", "!$test"]
          deny:
            - pkg: terraform.local/kafka/terraform-provider-share/internal/dev
              desc: internal/dev is never linked into the provider
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
