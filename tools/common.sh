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

# need_cargo_tool NAME VERSION: installs `cargo NAME` into target/tools, unless some version of it is installed.
need_cargo_tool() {
  PATH=$PATH:$PWD/target/tools/bin
  cargo "$1" --version >/dev/null 2>&1 && return
  echo "Installing cargo-$1 into target/tools." >&2
  cargo install "cargo-$1" --version "$2" --locked --root target/tools
}

can_link() {
  echo 'int main(void) { return 0; }' | cc -x c -o /dev/null -
}

has_library() {
  /sbin/ldconfig -p | grep -F "$1"
}

has_vulkan_driver() {
  compgen -G '/usr/share/vulkan/icd.d/*.json' || compgen -G '/etc/vulkan/icd.d/*.json'
}

# Mesa's drivers include one that needs no GPU.
need_vulkan() {
  need libvulkan1 has_library libvulkan.so.1
  need mesa-vulkan-drivers has_vulkan_driver
}

need_mono() {
  need mono-mcs command -v mcs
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

# FastNoise2 is built from its C++ sources.
need_peers() {
  need g++ command -v c++
  need make command -v make
  need cmake command -v cmake
  need libclang-dev compgen -G '/usr/lib/llvm-*/lib/libclang.so'
}

# Puts Node 22 or later on the PATH. Decentraland's toolchain needs it, and Debian 12 and Ubuntu 24.04 have 18.
need_node_22() {
  local home=$PWD/target/tools/node
  PATH=$home/bin:$home/node_modules/node/bin:$PATH
  node -e 'process.exit(+(parseInt(process.versions.node) < 22))' && return
  echo "Installing Node 22 into target/tools." >&2
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge nodejs=22 >&2
  else
    npm install --prefix "$home" --no-save --no-fund --no-audit node@22 >&2
  fi
  hash -r
}

need_actionlint() {
  local home=$PWD/target/tools/actionlint version=1.7.12 system
  PATH=$PATH:$home/bin
  command -v actionlint >/dev/null && return
  echo "Installing actionlint into target/tools." >&2
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge actionlint=$version >&2
  else
    need curl command -v curl
    system=$(uname -sm | tr 'A-Z ' 'a-z_' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
    mkdir -p "$home/bin"
    curl --fail --silent --show-error --location \
      "https://github.com/rhysd/actionlint/releases/download/v$version/actionlint_${version}_$system.tar.gz" |
      tar -xzf - -C "$home/bin" actionlint
  fi
}

if ! command -v cargo >/dev/null; then
  echo "Metes needs Rust 1.95 or later: see https://rustup.rs" >&2
  exit 2
fi
# On Windows, Rust finds MSVC's linker by itself.
[ "${OS-}" = Windows_NT ] || need build-essential can_link
