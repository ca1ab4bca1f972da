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
        # Imports run down the list in DEVELOPERS.md. Each rule keeps a package from
        # those below it.
        below-provider:
          files: ["**/internal/{wording,fleet,reset,drift,journal,run/stored,run,request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/provider, desc: imports run down the list}]
        below-wording:
          files: ["**/internal/{fleet,reset,drift,journal,run/stored,run,request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/wording, desc: imports run down the list}]
        below-fleet:
          files: ["**/internal/{reset,drift,journal,run/stored,run,request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/fleet, desc: imports run down the list}]
        below-reset:
          files: ["**/internal/{drift,journal,run/stored,run,request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/reset, desc: imports run down the list}]
        below-drift:
          files: ["**/internal/{journal,run/stored,run,request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/drift, desc: imports run down the list}]
        below-journal:
          files: ["**/internal/{run/stored,run,request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/journal, desc: imports run down the list}]
        below-stored:
          files: ["**/internal/{run,request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/run/stored, desc: imports run down the list}]
        below-run:
          files: ["**/internal/{request,backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/run, desc: imports run down the list}]
        below-request:
          files: ["**/internal/{backup,monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/request, desc: imports run down the list}]
        below-backup:
          files: ["**/internal/{monitor,deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/backup, desc: imports run down the list}]
        below-monitor:
          files: ["**/internal/{deadletter,marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/monitor, desc: imports run down the list}]
        below-deadletter:
          files: ["**/internal/{marks,acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/deadletter, desc: imports run down the list}]
        below-marks:
          files: ["**/internal/{acknowledge,records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/marks, desc: imports run down the list}]
        below-acknowledge:
          files: ["**/internal/{records,position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/acknowledge, desc: imports run down the list}]
        below-records:
          files: ["**/internal/{position,sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/records, desc: imports run down the list}]
        below-position:
          files: ["**/internal/{sharestate,shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/position, desc: imports run down the list}]
        below-sharestate:
          files: ["**/internal/{shareoffsets,kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/sharestate, desc: imports run down the list}]
        below-shareoffsets:
          files: ["**/internal/{kafka,connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/shareoffsets, desc: imports run down the list}]
        below-kafka:
          files: ["**/internal/{connection,offsetcsv,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/kafka, desc: imports run down the list}]
        below-connection:
          files: ["**/internal/{names,offsetcsv}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/connection, desc: imports run down the list}]
        below-offsetcsv:
          files: ["**/internal/{connection,names}/*.go", "!$test"]
          deny: [{pkg: terraform.local/kafka/terraform-provider-share/internal/offsetcsv, desc: imports run down the list}]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
