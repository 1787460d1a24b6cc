#!/usr/bin/env bash
# On a machine with an NVIDIA driver: builds the CUDA module, checks every visible GPU against the
# CPU, and times the command. nvcc is $NVCC, else the one on the PATH, else the one from PyPI.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=app/packages.sh
source app/packages.sh

mapfile -t packages < <(packages_in app/packages.txt)
install_missing "${packages[@]}" catch2 python3 python3-venv time

nvcc=${NVCC:-$(command -v nvcc || true)}
if [[ -z $nvcc ]]; then
  python3 -m venv build/nvcc
  grep '^nvidia-' tests/requirements.txt | build/nvcc/bin/pip install --quiet --requirement /dev/stdin
  nvcc=$(echo "$PWD"/build/nvcc/lib/python3*/site-packages/nvidia/cu13/bin/nvcc)
fi

cmake --preset release -DHBSIGN_TESTS=ON -DHBSIGN_NVCC="$nvcc" --log-level=WARNING
cmake --build --preset release --target hbsign hbsign_cuda test_kernels
HBSIGN_CUDA_MODULE=build/release/hbsign-cuda.so build/release/tests/test_kernels '[card]'
PYTHONPATH=tests:tests/support exec python3 -m bench.host.gpu
