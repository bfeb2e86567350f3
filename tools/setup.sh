# shellcheck shell=bash
# The set-up that quickstart, test, lint and bench share. Each step does only what is still missing.
# Sourcing this file moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

node_home=${XDG_CACHE_HOME:-$HOME/.cache}/graph-os/node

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

has_node() {
  command -v node >/dev/null && command -v npm >/dev/null &&
    printf '%s\n' "v$1" "$(node --version)" | sort --version-sort --check=quiet
}

# need_node VERSION: puts that Node or a later one on the PATH, leaving the system's own as it is.
need_node() {
  has_node "$1" && return
  PATH=$node_home/bin:$node_home/node_modules/.bin:$PATH
  has_node "$1" && return
  if command -v micromamba >/dev/null; then
    say "Installing Node 22 from conda-forge in $node_home"
    micromamba create --quiet --yes --prefix "$node_home" --channel conda-forge 'nodejs>=22.18,<23'
  else
    command -v npm >/dev/null || install_debian ca-certificates nodejs npm
    has_node "$1" && return
    say "Installing Node 22 from npm in $node_home"
    npm install --prefix "$node_home" --no-audit --no-fund node@22.22.3
  fi
  hash -r
  has_node "$1" || die "could not install Node $1; install it and run this again"
}

# need_npm_packages FOLDER: what FOLDER/package.json pins, with the Node that runs TypeScript.
need_npm_packages() {
  need_node 22.18
  (
    cd "$1"
    node --input-type=commonjs --eval '
      const { existsSync } = require("node:fs");
      const { join } = require("node:path");
      for (const [name, version] of Object.entries(require("./package.json").devDependencies)) {
        const file = module.paths.map((folder) => join(folder, name, "package.json")).find(existsSync);
        if (!file || require(file).version !== version) process.exit(1);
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
  [[ -f build/$1/build.ninja ]] || cmake --preset "$1" --log-level=WARNING
  ninja -C "build/$1" -j "$(build_jobs)" "${@:2}"
}
