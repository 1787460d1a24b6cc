#!/usr/bin/env bash
# Sets the kernels against the ceiling, and large inputs against `openssl dgst` and `objcopy`. This is
# the part of host.sh that needs no peers, and it takes the same arguments.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=app/packages.sh
source app/packages.sh

mapfile -t packages < <(packages_in app/packages.txt)
install_missing "${packages[@]}" catch2 openssl python3

mkdir -p build/bench
{
  cmake --preset release -DHBSIGN_TESTS=ON --log-level=WARNING
  cmake --build --preset release --target hbsign hbsign_module bench_hbsign
  g++ -O3 -march=native -std=c++20 tests/support/tools/sha256_limit.cpp -o build/bench/sha256_limit
} >&2

PYTHONPATH=tests:tests/support exec python3 -m bench.host.main --only ceiling large_file firmware "$@"
