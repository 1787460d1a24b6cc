#!/usr/bin/env bash
# Writes tests/cli/formats/samples afresh, with keys that are then thrown away. The files seed the
# fuzzers and pin the formats: every later version must still verify them.
set -euo pipefail

hbsign=$(realpath "${HBSIGN_BINARY:-build/release/hbsign}")
samples=$(realpath "$(dirname "${BASH_SOURCE[0]}")")/samples
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
export HBSIGN_STORE=$scratch/store HBSIGN_WITNESS=$scratch/witness
mkdir -p "$scratch/files" "$samples"
cd "$scratch/files"

printf '\x00\x80\x00\x20\x41\x02\x00\x08 forty bytes of sample firmware.' >app.bin
objcopy -I binary -O ihex --change-addresses 0x0800fff0 app.bin app.hex

"$hbsign" keygen hss --params 5/4 --no-passphrase
"$hbsign" keygen mcuboot --params 10/8 --no-passphrase
"$hbsign" keygen xmss --params XMSS-SHA2_10_256 --no-passphrase
"$hbsign" pubkey hss --format cose -o hss.cose-key

image=(--image-version 1.2.3+4 --security-counter 7 --header-size 48)
"$hbsign" sign --key hss app.bin
"$hbsign" sign --key hss app.bin --format image "${image[@]}" --tune 8 -o hss.img
"$hbsign" sign --key xmss app.bin --format image "${image[@]}" -o xmss.img
"$hbsign" sign --key mcuboot app.bin --format mcuboot-lms "${image[@]}" -o mcuboot.img
"$hbsign" sign --key hss app.bin --format cms --tune 8
"$hbsign" sign --key hss app.bin --format cose
"$hbsign" cert self-sign --key hss --subject 'CN=Sample root' --der
"$hbsign" cert request --key xmss --subject 'CN=Sample signer' --der

cp ./* "$samples"
