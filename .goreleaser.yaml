# Makes the whole release in dist/, and publishes nothing:
#
#   goreleaser release --snapshot --clean
#
# On a commit with a tag such as v1.2.3, leave out --snapshot, and that is the version.
# test/release runs this file for one platform, with other targets, env and flags.
version: 2
project_name: lspfleet

builds:
  - main: ./cmd/lspfleet
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.releaseVersion={{ .Version }}"]
    hooks:
      post:
        - .ci/describe "{{ dir .Path }}" {{ .Os }} {{ .Arch }} {{ .Version }}

archives:
  # The folder has no version in its name, so an upgrade unpacks to the path that agents' settings have.
  - id: archive
    formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    wrap_in_directory: lspfleet
    builds_info: &owner { owner: root, group: root }
    files:
      - &licence { src: LICENSE, info: *owner }
      - &notices { src: "{{ dir .ArtifactPath }}/NOTICES", strip_parent: true, info: *owner }
      - &readme { src: "*.md", info: *owner }
      - &manual { src: docs, info: *owner }

  # An npm package is a tarball with a folder called package. There is one for each platform, so its
  # command can be the binary itself: no script installs it, and no hook waits for Node to start.
  - id: npm
    formats: [tgz]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}.npm"
    wrap_in_directory: package
    builds_info: *owner
    files:
      - *licence
      - *notices
      - *readme
      - *manual
      - { src: "{{ dir .ArtifactPath }}/package.json", strip_parent: true, info: *owner }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.g{{ .ShortCommit }}"

changelog:
  disable: true

release:
  disable: true
