#!/usr/bin/env bash
# Cycles to make a key and sign on a device: tests/bench/device-sign.sh TARGET SET
# It builds what it needs. docs/measurements/device-signing.md describes the figures.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
python=${HBSIGN_VENV:-$root/build/venv}/bin/python

if ! [[ -x $python ]] ||
  ! hash cmake ninja arm-none-eabi-gcc qemu-system-arm verilator riscv64-unknown-elf-gcc 2>/dev/null ||
  ! "$python" -c 'import numpy, pythondata_cpu_vexriscv, unicorn' 2>/dev/null; then
  echo "device-sign.sh: some tools are missing; running tests/run.sh install" >&2
  "$root/tests/run.sh" install >&2
fi

PYTHONPATH=$root/tests:$root/tests/support:$root/tests/support/tools exec "$python" -m bench.device_sign "$@"
