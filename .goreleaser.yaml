version: 2
project_name: werk

builds:
  - main: ./cmd/werk
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/werk/werk/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, CHANGELOG.md, docs/*.md, deploy/werk.service]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
