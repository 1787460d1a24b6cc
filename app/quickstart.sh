#!/usr/bin/env bash
# Builds hbsign, then makes a key, a tuned signature and a verdict, all in a scratch directory.
set -euo pipefail

usage="usage: app/quickstart.sh [FILE]
Installs the Debian packages that are missing, builds build/release/hbsign, and signs and verifies
a copy of FILE (default: the SeaBIOS firmware) with a throwaway key. Your own store is not touched."

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=app/packages.sh
source "$root/app/packages.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then
  echo "$usage"
  exit
elif (($# > 1)); then
  echo "$usage" >&2
  exit 2
elif (($# == 1)) && [[ ! -f $1 || ! -r $1 ]]; then
  echo "error: \"$1\" is not a readable file" >&2
  echo "hint: name the file to sign, or give none to sign the SeaBIOS firmware" >&2
  exit 2
fi

mapfile -t packages < <(packages_in "$root/app/packages.txt")
(($# == 1)) || packages+=(seabios)
install_missing "${packages[@]}"

echo "Building build/release/hbsign"
(cd "$root" && cmake --preset release --log-level=WARNING >/dev/null && cmake --build --preset release)
binary=$root/build/release/hbsign

input=${1-/usr/share/seabios/bios.bin}
[[ -f $input ]] || input=$binary

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cat <"$input" >"$scratch/firmware.bin"
cd "$scratch"
unset "${!HBSIGN_@}"
export HBSIGN_STORE=$scratch/store HBSIGN_WITNESS=$scratch/witness

hbsign() {
  printf '\n$ hbsign %s\n' "$*"
  "$binary" "$@"
}

printf '\nSigning a copy of %s as firmware.bin\n' "$input"
hbsign --version
hbsign keygen demo --no-passphrase
hbsign sign --key demo firmware.bin --tune 22
hbsign verify --pub demo.pub firmware.bin.tuned
hbsign status demo

cat <<EOF

That key is deleted with its scratch directory. To make one that you keep:
  $binary keygen NAME
docs/getting-started.md goes on from there, and docs/install.md puts hbsign on your PATH.
EOF
