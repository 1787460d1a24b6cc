#!/usr/bin/env bash
# Builds a loader that trusts a throwaway key, signs the sample application tuned, and boots it.
set -euo pipefail

if (($# > 1)) || [[ ${1-} == -* ]]; then
  echo "usage: core/ports/cortex-m4/boot-sample.sh [SET]
Boots a sample application under QEMU, signed with a throwaway key of that parameter set (default
10/4). Installs the Debian packages that are missing. Your own store is not touched." >&2
  exit 2
fi

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
# shellcheck source=app/packages.sh
source "$root/app/packages.sh"
mapfile -t packages < <(packages_in "$root/app/packages.txt")
install_missing "${packages[@]}" gcc-arm-none-eabi qemu-system-arm

binary=$(realpath -m "${HBSIGN_BINARY-$root/build/release/hbsign}")
if [[ ! -v HBSIGN_BINARY ]]; then
  (cd "$root" && cmake --preset release >/dev/null && cmake --build --preset release --target hbsign)
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset "${!HBSIGN_@}"
export HBSIGN_STORE=$scratch/store HBSIGN_WITNESS=$scratch/witness

hbsign() { "$binary" "$@"; }
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show hbsign keygen sample --params "${1-10/4}" --no-passphrase
show hbsign pubkey sample --format c -o sample_key.h

printf '\nBuilding boot.elf with that key, and sample.bin\n'
cmake -S "$root" --preset cortex-m4 -B "$scratch/device" -DHBS_WITH_SHAKE=ON -DHBS_WITH_SHA512=ON \
  -DHBS_BOOT_KEYS="$scratch/sample_key.h" -DHBS_BOOT_MIN_SECURITY_COUNTER=1 >/dev/null
cmake --build device --target boot sample -- --quiet

show hbsign sign --key sample device/sample.bin -o sample.img --format image --image-version 1.0.0 \
  --security-counter 1 --load-address 0x20100000 --slot-size 0x100000 --tune 20
show qemu-system-arm -machine mps2-an386 -display none -serial stdio -semihosting \
  -kernel device/boot.elf -device loader,file=sample.img,addr=0x00100000 </dev/null
