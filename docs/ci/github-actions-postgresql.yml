# Builds, signs, verifies and publishes firmware for each tag such as v1.2.3, straight from a
# PostgreSQL store. The signing job can copy the key, so prefer the service. See ../ci.md.
#
# NEVER put an hbsign store or witness in a cache or an artifact. Every restored copy hands out the
# same indices again, and an index that signs twice lets anyone forge.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: make firmware.bin
      - uses: actions/upload-artifact@v7
        with: { name: unsigned, path: firmware.bin, overwrite: true }

  # The only job with the secrets. It runs no code from the repository.
  sign:
    needs: build
    runs-on: ubuntu-latest
    container: ${{ vars.SIGNING_IMAGE }}
    environment: signing
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with: { name: unsigned }
      - name: Sign
        env:
          HBSIGN_STORE: ${{ secrets.HBSIGN_STORE }}
          HBSIGN_WITNESS: ${{ secrets.HBSIGN_WITNESS }}
          HBSIGN_PASSPHRASE: ${{ secrets.HBSIGN_PASSPHRASE }}
        run: |
          # An image's major version is one byte, so a tag such as v2026.12.1 becomes 26.12.1.
          version=${GITHUB_REF_NAME#v}
          case $version in 20[0-9][0-9].*) version=${version#20} ;; esac
          # Devices refuse a lower counter for good, so raise it only to lock a faulty release out.
          counter=$(tr -d '[:space:]' <security-counter)
          # The same tag and bytes make the same request, so a second run spends no second index.
          request="$GITHUB_REF_NAME-$(sha256sum firmware.bin | cut -c 1-16)"
          for pause in 5 30 120 0; do
            status=0
            hbsign sign --key release --expect-pub release.pub --request-id "$request" \
              --format image --image-version "$version" --security-counter "$counter" \
              --tune 24 firmware.bin || status=$?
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
    container: ${{ vars.SIGNING_IMAGE }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with: { name: signed }
      - run: hbsign verify --pub release.pub --format image firmware.bin.img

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
