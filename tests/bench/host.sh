#!/usr/bin/env bash
# Measures hbsign beside the ceiling, the hbs-lms crate and Botan, and prints the tables.
# Arguments go to host/main.py: --write puts the tables in docs/measurements/host.md; --help has the rest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=app/packages.sh
source app/packages.sh

mapfile -t packages < <(packages_in app/packages.txt)
install_missing "${packages[@]}" catch2 libbotan-2-dev openssl python3 time
if ! command -v cargo >/dev/null; then
  echo "error: the hbs-lms crate needs cargo; install Rust with rustup" >&2
  exit 2
fi

out=$PWD/build/bench
mkdir -p "$out"
{
  cmake --preset release -DHBSIGN_TESTS=ON --log-level=WARNING
  cmake --build --preset release --target hbsign hbsign_module bench_hbsign
  g++ -O3 -march=native -std=c++20 tests/support/tools/sha256_limit.cpp -o "$out/sha256_limit"
  g++ -O2 -std=c++20 -I/usr/include/botan-2 tests/bench/host/botan.cpp -lbotan-2 -o "$out/botan"
  # Like hbsign, the crate finds SHA-NI at run time. With target-cpu=native its SHAKE is slower.
  HBS_LMS_MAX_HASH_OPTIMIZATIONS=2000000 cargo build --quiet \
    --release --locked --manifest-path tests/bench/host/hbs_lms/Cargo.toml --target-dir "$out"
} >&2

PYTHONPATH=tests:tests/support exec python3 -m bench.host.main "$@"
