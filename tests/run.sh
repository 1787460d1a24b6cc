#!/usr/bin/env bash
# Installs what is missing, builds, and runs every check and test. See docs/contributing.md.
# shellcheck disable=SC2317  # The stages are called by name.
set -euo pipefail

stages=(install lint build unit pytest tidy sanitize)
usage="usage: tests/run.sh [STAGE...] [-- PYTEST_ARGUMENT...]
Runs the named stages, or else all of these:
  install   Debian packages, the Python environment build/venv, Bouncy Castle
  lint      clang-format, ruff, mypy, shellcheck
  build     the release preset with its tests, warnings as errors
  unit      the C and C++ unit tests
  pytest    command-line, store, interop, device and packaging tests
  tidy      clang-tidy
  sanitize  most unit tests and some command-line tests under ASan and UBSan
This one runs only when it is named:
  prove     every proof in tests/proofs, of which the pytest stage runs a few"

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=app/packages.sh
source app/packages.sh

venv=${HBSIGN_VENV:-$PWD/build/venv}
jobs=${HBSIGN_JOBS:-$(nproc)}
export PATH=$venv/bin:$PATH

# sources PATTERN...: the source files with such names, each ended by a NUL.
sources() {
  local pattern
  for pattern in "$@"; do
    find app core formats state tests -type f -name "$pattern" -print0
  done
}

stage_install() {
  local packages
  mapfile -t packages < <(packages_in app/packages.txt tests/packages.txt)
  install_missing "${packages[@]}"
  if ! cmp --silent tests/requirements.txt "$venv/requirements.txt"; then
    echo "Installing tests/requirements.txt into $venv"
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement tests/requirements.txt
    cp tests/requirements.txt "$venv/requirements.txt"
  fi
  PYTHONPATH=tests:tests/support "$venv/bin/python" -m harness.peers.bouncycastle
}

stage_lint() {
  local status=0
  sources '*.[ch]' '*.[ch]pp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror || status=1
  sources '*.py' | xargs -0 ruff check || status=1
  sources '*.py' | xargs -0 ruff format --check || status=1
  sources '*.py' | grep -zv '/test_[^/]*$' | xargs -0 mypy || status=1
  sources '*.sh' | xargs -0 shellcheck --external-sources .ci/run || status=1
  return "$status"
}

configure_release() {
  cmake --preset release -DHBSIGN_TESTS=ON -DHBSIGN_WERROR=ON --log-level=WARNING
}

stage_build() {
  configure_release
  cmake --build --preset release --parallel "$jobs"
}

# unit_tests PRESET [CTEST_ARGUMENT...]
unit_tests() {
  ctest --test-dir "build/$1" --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"
  # CTest hides what a passing test prints, but a skip must be seen.
  grep '^skipped:' "build/$1/Testing/Temporary/LastTest.log" | sort -u || true
}

stage_unit() {
  unit_tests release
}

stage_pytest() {
  pytest --quiet --numprocesses "$jobs" --dist loadfile --durations 10 "${pytest_arguments[@]}"
}

stage_prove() {
  pytest --slow --numprocesses "$jobs" --durations 10 tests/proofs "${pytest_arguments[@]}"
}

stage_tidy() {
  configure_release
  python tests/support/tools/tidy_sources.py build/release build/tidy |
    xargs -0 -n 1 -P "$jobs" clang-tidy -p build/tidy --quiet --extra-arg=-w 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
}

stage_sanitize() {
  cmake --preset sanitize --log-level=WARNING
  cmake --build --preset sanitize --parallel "$jobs"
  # Making those tests' keys takes minutes here. The command-line tests sign as well.
  unit_tests sanitize --exclude-regex '^sign'
  HBSIGN_BINARY=$PWD/build/sanitize/hbsign pytest --quiet --numprocesses "$jobs" -m sanitized
}

chosen=()
while (($#)) && [[ $1 != -- ]]; do
  if [[ $1 == -h || $1 == --help ]]; then
    echo "$usage"
    exit
  elif ! declare -F "stage_$1" >/dev/null; then
    printf 'error: there is no stage "%s"\n%s\n' "$1" "$usage" >&2
    exit 2
  fi
  chosen+=("$1")
  shift
done
((${#chosen[@]})) || chosen=("${stages[@]}")
pytest_arguments=("${@:2}")

summary=()
failed=0
for stage in "${chosen[@]}"; do
  printf '\n==> %s\n' "$stage"
  started=$SECONDS
  # Under `if` or `||`, bash would ignore `set -e` inside the stage.
  set +e
  (set -e && "stage_$stage")
  status=$?
  set -e
  outcome=ok
  ((status == 0)) || outcome=FAILED failed=1
  summary+=("$(printf '%-9s %-6s %4d s' "$stage" "$outcome" $((SECONDS - started)))")
  echo "<== ${summary[-1]}"
  # The other stages are independent, so one run reports all their failures.
  if ((status != 0)) && [[ $stage == install || $stage == build ]]; then break; fi
done

printf '\n'
printf '%s\n' "${summary[@]}"
exit "$failed"
