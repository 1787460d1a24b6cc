#!/usr/bin/env bash
# Cycles to verify each vector on a simulated VexRiscv: tests/bench/riscv.sh DESIGN VECTORS.jsonl
# It builds what it needs. docs/riscv.md describes the designs.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
python=${HBSIGN_VENV:-$root/build/venv}/bin/python

if ! [[ -x $python ]] || ! hash cmake ninja verilator riscv64-unknown-elf-gcc 2>/dev/null ||
  ! "$python" -c 'import pythondata_cpu_vexriscv' 2>/dev/null; then
  echo "riscv.sh: some tools are missing; running tests/run.sh install" >&2
  "$root/tests/run.sh" install >&2
fi

PYTHONPATH=$root/tests:$root/tests/support exec "$python" -m bench.riscv "$@"
