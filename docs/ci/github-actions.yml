# Builds, signs, verifies and publishes firmware for each tag such as v1.2.3. See ../ci.md.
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
      - uses: actions/checkout@v4
      - run: make firmware.bin
      - uses: actions/upload-artifact@v4
        with: { name: unsigned, path: firmware.bin, overwrite: true }

  # The only job with the secrets. It runs no code from the repository.
  sign:
    needs: build
    runs-on: ubuntu-latest
    container: ${{ vars.SIGNING_IMAGE }}
    environment: signing
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: unsigned }
      - name: Sign
        env:
          HBSIGN_STORE: ${{ secrets.HBSIGN_STORE }}
          HBSIGN_WITNESS: ${{ secrets.HBSIGN_WITNESS }}
          HBSIGN_PASSPHRASE: ${{ secrets.HBSIGN_PASSPHRASE }}
        run: |
          # The same tag and bytes make the same request, so a second run spends no second index.
          request="$GITHUB_REF_NAME-$(sha256sum firmware.bin | cut -c 1-16)"
          for pause in 5 30 120 0; do
            status=0
            hbsign sign --key release --expect-pub release.pub --request-id "$request" \
              --format image --image-version "${GITHUB_REF_NAME#v}" --tune 24 firmware.bin || status=$?
            # Only exit 6 is worth another try.
            [ "$status" = 6 ] || break
            sleep "$pause"
          done
          [ "$status" = 0 ] || exit "$status"
      - uses: actions/upload-artifact@v4
        with: { name: signed, path: firmware.bin.img, overwrite: true }

  verify:
    needs: sign
    runs-on: ubuntu-latest
    container: ${{ vars.SIGNING_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: signed }
      - run: hbsign verify --pub release.pub --format image firmware.bin.img

  publish:
    needs: verify
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { name: signed }
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes firmware.bin.img
