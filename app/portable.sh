#!/usr/bin/env bash
# Packs hbsign with every library that it uses, for runners that have nothing installed.
set -euo pipefail

usage="usage: app/portable.sh [--binary FILE] [--output FOLDER]
Builds hbsign, unless --binary names one, and writes hbsign-VERSION-linux-ARCH.tar.gz and its
checksum to FOLDER (default: build/portable). It runs on Debian, whose packages have the notices."

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=app/packages.sh
source "$root/app/packages.sh"

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 2
}

binary='' output=$root/build/portable
while (($#)); do
  case $1 in
    -h | --help) echo "$usage" && exit ;;
    --binary) binary=${2:?--binary needs a file} ;;
    --output) output=${2:?--output needs a folder} ;;
    *) echo "$usage" >&2 && exit 2 ;;
  esac
  shift 2
done
command -v dpkg-query >/dev/null || fail "this is not Debian" "run it in a debian:12 container"

if [[ -z $binary ]]; then
  mapfile -t packages < <(packages_in "$root/app/packages.txt")
  install_missing "${packages[@]}"
  (cd "$root" && cmake --preset release --log-level=WARNING >/dev/null &&
    cmake --build --preset release --target hbsign)
  binary=$root/build/release/hbsign
fi

read -r _ version _ < <("$binary" --version)
name=hbsign-$version-linux-$(uname -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022
private=$scratch/$name/lib/hbsign notices=$scratch/$name/share/doc/hbsign/notices
mkdir -p "$scratch/$name/bin" "$private/gconv" "$notices"

cc -O2 -static -s -D_GNU_SOURCE -o "$scratch/$name/bin/hbsign" "$root/app/packaging/launcher.c"
install -s "$binary" "$private/hbsign"

# hbsign opens these only when it needs them, so ldd does not know of them.
loaded=()
for library in libcurl.so.4 libcjose.so.0 libssl.so.3 libpq.so.5 libp11-kit.so.0; do
  loaded+=("$(cc -print-file-name="$library")")
  [[ -f ${loaded[-1]} ]] || fail "$library is missing" "install the packages in app/packages.txt"
done
needed=$(ldd "$binary" "${loaded[@]}")
[[ $needed != *"not found"* ]] || fail "a library is missing" "see: ldd $binary ${loaded[*]}"
mapfile -t libraries < <(awk '$2 == "=>" { print $3 }' <<<"$needed" | sort -u)
libraries+=("${loaded[@]}")
for library in "${libraries[@]}"; do install -m 644 "$library" "$private"; done
install "$(awk '$1 ~ /^\/.*\/ld-/ { print $1; exit }' <<<"$needed")" "$private/ld.so"

# The C library reads UTF-16 through a module.
install -m 644 "/usr/lib/$(cc -print-multiarch)/gconv/UTF-16.so" "$private/gconv"
for encoding in UTF-16 UTF-16LE UTF-16BE; do
  printf 'module %s// INTERNAL UTF-16 1\nmodule INTERNAL %s// UTF-16 1\n' "$encoding" "$encoding"
done >"$private/gconv/gconv-modules"

# dpkg knows a file under /lib or under /usr/lib, which are one folder.
package_of() {
  local path
  path=$(realpath "$1")
  { dpkg-query --search "$path" "${path#/usr}" 2>/dev/null || true; } | grep -m 1 -o '^[^:]*' ||
    fail "no Debian package has $1, so its notice is unknown" "build with Debian's libraries"
}
compiled_in=(/usr/include/{CLI/App.hpp,nlohmann/json.hpp,boost/beast.hpp})
for file in "${libraries[@]}" "${compiled_in[@]}"; do package_of "$file"; done | sort -u >"$scratch/packages"
echo "Each line is a bundled Debian package, then the source package and version it was built from." >"$notices/PACKAGES"
while read -r package; do
  install -m 644 "/usr/share/doc/$package/copyright" "$notices/$package.copyright"
  dpkg-query --show --showformat='${Package} ${source:Package} ${source:Version}\n' "$package" >>"$notices/PACKAGES"
done <"$scratch/packages"
cp -RL /usr/share/common-licenses "$notices"
cp -R "$root/README.md" "$root/docs" "$notices/.."

mkdir -p "$output"
tar --create --directory "$scratch" --sort=name --owner=0 --group=0 --numeric-owner "$name" |
  gzip --no-name >"$scratch/$name.tar.gz"
(cd "$scratch" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
mv "$scratch/$name".tar.gz{,.sha256} "$output"
echo "$output/$name.tar.gz"
