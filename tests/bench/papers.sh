#!/usr/bin/env bash
# Reproduces the tables of the papers that hbsign builds on. It builds what it needs.
#
#   tests/bench/papers.sh comparison        rewrites docs/measurements/comparison.md (4 minutes)
#   tests/bench/papers.sh tuning [--write]  prints docs/measurements/tuning.md's tables (5 minutes)
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

case ${1-} in
  comparison) module=device.variants.comparison ;;
  tuning) module=cli.tuning.tables ;;
  *)
    echo "usage: $0 comparison|tuning [OPTION...]" >&2
    exit 2
    ;;
esac
shift

python=${HBSIGN_VENV:-build/venv}/bin/python
if ! hash cmake ninja arm-none-eabi-gcc 2>/dev/null || ! "$python" -c 'import numpy' 2>/dev/null; then
  tests/run.sh install >&2
fi
cmake --preset release -DHBSIGN_TESTS=ON --log-level=WARNING >&2
cmake --build --preset release --target hbsign measure_sets >&2

PYTHONPATH=tests:tests/support:tests/support/tools exec "$python" -m "$module" "$@"
