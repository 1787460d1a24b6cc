#!/usr/bin/env bash
# Builds hbsign with conda-forge's current compiler and libraries, in place of Debian 12's.
set -euo pipefail

usage="usage: tests/current-libraries.sh [--syntax-only]
Fetches GCC 15, CMake 4, OpenSSL 4 and CLI11 2.7 with micromamba, builds build/current/hbsign with
warnings as errors, and signs and verifies with it. --syntax-only merely parses the sources."

case $#:${1-} in
  0: | 1:--syntax-only) ;;
  1:-h | 1:--help) echo "$usage" && exit ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac
if ! command -v micromamba >/dev/null; then
  echo "error: there is no micromamba on the PATH" >&2
  exit 2
fi

cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$PWD/build/current
tools=$PWD/build/conda/tools
libraries=$PWD/build/conda/libraries
jobs=${HBSIGN_JOBS:-$(nproc)}

# environment FOLDER PACKAGE...: does nothing if the folder was made from the same list.
environment() {
  [[ -f $1/packages && $(<"$1/packages") == "${*:2}" ]] && return
  rm -rf "$1"
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
  echo "${*:2}" >"$1/packages"
}

# These are apart because conda-forge's CMake itself still needs OpenSSL 3.
environment "$tools" gcc=15 gxx=15 cmake=4.4 ninja
environment "$libraries" openssl=4 cli11=2.7 libboost-headers libcbor libsqlite nlohmann_json spdlog
# Later builds of libelf bring OpenSSL 3 along, and this one would hold SQLite back.
environment "$libraries-elf" elfutils=0.176

# The libraries that hbsign loads only when it needs them are the system's, and so are their headers.
mkdir -p "$build/loaded/include"
for folder in /usr/include/{postgresql,cjose,curl} /usr/include/*-linux-gnu/curl; do
  [[ ! -d $folder ]] || ln -sfn "$folder" "$build/loaded/include/${folder##*/}"
done

unset CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER
"$tools/bin/cmake" --preset release -B "$build" --log-level=WARNING -Werror=deprecated -Werror=author \
  -DHBSIGN_WERROR=ON -DCMAKE_PREFIX_PATH="$libraries;$libraries-elf;$build/loaded" -DCMAKE_MAKE_PROGRAM="$tools/bin/ninja" \
  -DCMAKE_C_COMPILER="$tools/bin/gcc" -DCMAKE_CXX_COMPILER="$tools/bin/g++" >/dev/null
cd "$build"

if (($# == 1)); then
  "$tools/bin/ninja" -t commands hbsign hbsign_module |
    sed -nE 's/ -MD -MT .* -c / -fsyntax-only /p' >checks
  xargs --arg-file checks --delimiter '\n' --max-args 1 --max-procs "$jobs" sh -c
  echo "$(wc -l <checks) units parse with GCC $("$tools/bin/g++" -dumpfullversion) and $("$libraries/bin/openssl" version)"
  exit
fi

"$tools/bin/ninja" -j "$jobs"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset "${!HBSIGN_@}"
export HBSIGN_STORE=$scratch/store HBSIGN_WITNESS=$scratch/witness PATH=$build:$PATH
hbsign keygen root --params 5/4 --no-passphrase
hbsign cert self-sign --key root --subject Root --extension extendedKeyUsage=codeSigning
hbsign sign --key root --format cms --cert root.crt --tune 12 root.pub
hbsign verify --format cms --ca root.crt root.pub
