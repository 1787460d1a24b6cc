# Builds, signs, verifies and publishes firmware for each tag such as v1.2.3, through a signing
# service. No job has a stored secret. See ../ci.md.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  HBSIGN_CONFIG: hbsign.toml
  HBSIGN_SERVER: ${{ vars.HBSIGN_SERVER }}
  ARCHIVE_URL: ${{ vars.HBSIGN_ARCHIVE_URL }}
  ARCHIVE_SHA256: ${{ vars.HBSIGN_ARCHIVE_SHA256 }}

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: make firmware.bin
      - uses: actions/upload-artifact@v7
        with: { name: unsigned, path: firmware.bin, overwrite: true }

  # The only job that can get a token. It runs no code from the repository.
  sign:
    needs: build
    runs-on: ubuntu-latest
    environment: signing
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with: { name: unsigned }
      - name: Install hbsign
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --silent --show-error --location --output hbsign.tar.gz "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  hbsign.tar.gz" | sha256sum --check
          mkdir hbsign
          tar --extract --file hbsign.tar.gz --strip-components 1 --directory hbsign
          echo "$RUNNER_TEMP/hbsign/bin" >>"$GITHUB_PATH"
      - name: Sign
        run: |
          # An image's major version is one byte, so a tag such as v2026.12.1 becomes 26.12.1.
          version=${GITHUB_REF_NAME#v}
          case $version in 20[0-9][0-9].*) version=${version#20} ;; esac
          # The same tag and bytes make the same request, so a second run spends no second index.
          request="$GITHUB_REF_NAME-$(sha256sum firmware.bin | cut -c 1-16)"
          for pause in 5 30 120 0; do
            status=0
            hbsign sign --request-id "$request" --image-version "$version" firmware.bin || status=$?
            # Only exit 6 is worth another try.
            [ "$status" = 6 ] || break
            sleep "$pause"
          done
          [ "$status" = 0 ] || exit "$status"
      - uses: actions/upload-artifact@v7
        with: { name: signed, path: firmware.bin.img, overwrite: true }

  verify:
    needs: sign
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with: { name: signed }
      - name: Install hbsign
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --silent --show-error --location --output hbsign.tar.gz "$ARCHIVE_URL"
          echo "$ARCHIVE_SHA256  hbsign.tar.gz" | sha256sum --check
          mkdir hbsign
          tar --extract --file hbsign.tar.gz --strip-components 1 --directory hbsign
          echo "$RUNNER_TEMP/hbsign/bin" >>"$GITHUB_PATH"
      - run: hbsign verify firmware.bin.img

  publish:
    needs: verify
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with: { name: signed }
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes firmware.bin.img
