# shellcheck shell=bash
# The set-up that quickstart, test, lint and bench share. Each step does only what is still missing.
# Sourcing this file moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools that the system has too old go here, and are on the PATH of these scripts only.
tool_home=${XDG_CACHE_HOME:-$HOME/.cache}/graph-os/tools
PATH=$tool_home/bin:$PATH

say() { printf '\n== %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this step needs root, and there is no sudo. As root, run: $*"
  fi
}

install_debian() {
  command -v dpkg-query >/dev/null ||
    die "this is no Debian or Ubuntu system: see docs/development.md for building by hand"
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need_packages SECTION...: those sections of tools/packages.txt.
need_packages() {
  local packages
  mapfile -t packages < <(awk -v wanted=" $* " '
    /^\[/ { take = index(wanted, " " substr($1, 2, length($1) - 2) " "); next }
    take && /^[a-z0-9]/ { print $1 }' tools/packages.txt)
  install_debian "${packages[@]}"
}

# has_version PROGRAM VERSION: that version or a later one is on the PATH.
has_version() {
  [[ $("$1" --version 2>/dev/null) =~ [0-9]+(\.[0-9]+)+ ]] &&
    printf '%s\n' "$2" "${BASH_REMATCH[0]}" | sort --version-sort --check=quiet
}

# from_conda NAME PACKAGE...: each in a folder of its own, so that no build sees another's libraries.
from_conda() {
  command -v micromamba >/dev/null ||
    die "graph-os needs $1. Install it, or micromamba, with which this script gets it from conda-forge"
  say "Installing $1 from conda-forge in $tool_home"
  installed=$tool_home/${1%% *}
  rm -rf "$installed"
  micromamba create --quiet --yes --prefix "$installed" --channel conda-forge "${@:2}"
  mkdir -p "$tool_home/bin"
  hash -r
}

need_node() {
  has_version node 26 && return
  from_conda "Node.js 26" nodejs=26
  ln -sf "$installed"/bin/{node,npm,npx} "$tool_home/bin"
}

need_cmake() {
  has_version cmake 4.4 && return
  from_conda "CMake 4.4" cmake=4.4
  ln -sf "$installed"/bin/{cmake,cpack,ctest} "$tool_home/bin"
}

# conda-forge's GCC is made to build against conda's libraries, and to leave their folder in each program.
need_gcc() {
  has_version c++ 16 && return
  from_conda "GCC 16" gxx_impl_linux-64=16
  local prefix=$installed/bin/x86_64-conda-linux-gnu name
  rm -f "$installed"/lib/gcc/*/*/specs
  printf '#!/bin/sh\nexec "%s" --sysroot=/ "$@"\n' "$prefix-g++" >"$tool_home/bin/c++"
  chmod +x "$tool_home/bin/c++"
  for name in gcc-ar gcc-ranlib; do ln -sf "$prefix-$name" "$tool_home/bin/$name"; done
}

need_compiler() {
  need_gcc
  need_cmake
}

# The option with which Clang reads GCC's standard library.
gcc_for_clang() {
  echo "--gcc-install-dir=$(dirname "$(c++ -print-libgcc-file-name)")"
}

# need_npm_packages FOLDER: what FOLDER/package.json pins.
need_npm_packages() {
  need_node
  (
    cd "$1"
    node --input-type=commonjs --eval '
      const { existsSync } = require("node:fs");
      const { join } = require("node:path");
      for (const [name, version] of Object.entries(require("./package.json").devDependencies)) {
        const file = module.paths.map((folder) => join(folder, name, "package.json")).find(existsSync);
        if (!file || require(file).version !== version.split("@").at(-1)) process.exit(1);
      }' || npm ci --ignore-scripts --no-audit --no-fund
  )
}

# How many compilers to run at once: one a core, as far as there are 2 GB for each.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemTotal/ {
    jobs = int($2 / 1900000)
    print (jobs < 1 ? 1 : jobs < cores ? jobs : cores) }' /proc/meminfo
}

# build PRESET [TARGET...]
build() {
  need_compiler
  [[ -f build/$1/build.ninja ]] || cmake --preset "$1" --log-level=WARNING
  ninja -C "build/$1" -j "$(build_jobs)" "${@:2}"
}
