# shellcheck shell=bash
# Installs the Debian packages that quickstart.sh and tests/run.sh lack. Sourced by both.

# packages_in FILE...: the names in package lists, without their comments.
packages_in() {
  sed 's/#.*//' "$@" | xargs -n 1
}

# install_missing PACKAGE...: does nothing, and needs no privilege, if all are there.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. You need the equivalents of: $*" >&2
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if (($(id -u) != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: packages are missing, and there is no sudo to install them with" >&2
      echo "hint: as root, run: apt-get update && apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi

  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
    -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
  # One unreachable source fails the update, though the others may have all that we need.
  "${apt[@]}" update || echo "warning: apt-get update failed; trying the lists at hand" >&2
  "${apt[@]}" install --yes --no-install-recommends --no-remove "${missing[@]}" </dev/null >/dev/null
}
