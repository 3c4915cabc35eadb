# shellcheck shell=bash
# Sourced by the other tools. It moves to the project's root, and gives them `need`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# need PACKAGE CHECK...: installs the Debian or Ubuntu package unless the check succeeds.
need() {
  local package=$1 as_root=()
  shift
  "$@" >/dev/null 2>&1 && return
  if ! command -v apt-get >/dev/null; then
    echo "Please install what Debian calls $package, then run this again." >&2
    exit 2
  fi
  echo "Installing the system package $package, which is missing." >&2
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$package" >&2
}

can_link() {
  echo 'int main(void) { return 0; }' | cc -x c -o /dev/null -
}

# Installs the npm packages of tests/sdk, unless they are as the lock file says.
need_sdk() {
  need nodejs command -v node
  need npm command -v npm
  if ! cmp -s tests/sdk/package-lock.json tests/sdk/node_modules/.installed; then
    echo "Installing Decentraland's npm packages into tests/sdk." >&2
    (cd tests/sdk && npm ci >&2 && cp package-lock.json node_modules/.installed)
  fi
}

if ! command -v cargo >/dev/null; then
  echo "Metes needs Rust 1.95 or later: see https://rustup.rs" >&2
  exit 2
fi
need build-essential can_link
