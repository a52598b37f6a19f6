# "goreleaser release --snapshot --clean" builds the archives in dist/ and publishes nothing.
version: 2
project_name: dejabug

before:
  hooks:
    - mkdir -p .cache/completions
    - sh -c 'for shell in bash zsh fish powershell; do go run ./cmd/dejabug completion $shell >.cache/completions/dejabug.$shell || exit; done'

builds:
  - main: ./cmd/dejabug
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - config.example.yaml
      - config.schema.json
      - docs
      - examples
      - {src: .cache/completions/*, dst: completions, strip_parent: true}

checksum:
  name_template: checksums.txt

release:
  draft: true
