# shellcheck shell=bash
# Clean Debian roots for tools/test-packages: made with mmdebstrap, kept by buildah, entered with
# bubblewrap. Sourcing this file restarts the script in a mount namespace, so no mount outlives it.

((EUID == 0)) || die "run this as root"
command -v micromamba >/dev/null || die "this needs micromamba, with which the roots get GCC and CMake"
[[ ${OWN_MOUNTS:-} ]] || OWN_MOUNTS=1 exec unshare --mount "tools/${0##*/}" "$@"
shopt -s inherit_errexit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/graph-os/packages
export PATH=$PATH:/usr/sbin:/sbin BUILDAH_ISOLATION=chroot CONTAINERS_STORAGE_CONF=$cache/storage.conf
# What every root gets of this machine, read-only, as FROM:TO.
lent=()
# What the builds in them get: the compiler cache's settings, and the authorities that this machine trusts.
for_builds=("$cache/ccache.conf:/etc/ccache.conf" "$cache/condarc:/etc/conda/condarc"
  /etc/ssl/certs/ca-certificates.crt:/opt/ca.pem)

forget_roots() {
  rm -rf --one-file-system "$cache"
}

has_image() {
  buildah inspect --type image "localhost/$1" &>/dev/null
}

# import_image NAME SOURCE: an image of that archive or folder.
import_image() {
  local container
  container=$(buildah from scratch)
  buildah add --quiet "$container" "$2" /
  buildah commit --quiet --rm "$container" "localhost/$1" >/dev/null
}

# A copy of this machine's Node that runs in any root with libatomic1, laid out as in Node's own image.
copy_node() {
  local to=$1 node
  node=$(realpath "$(command -v node)")
  install -D "$node" "$to/bin/node"
  mkdir -p "$to/lib/node_modules"
  cp -a "$(realpath "$(command -v npm)" | sed 's|/bin/[^/]*$||')" "$to/lib/node_modules/npm"
  ln -s ../lib/node_modules/npm/bin/npm-cli.js "$to/bin/npm"
  ln -s ../lib/node_modules/npm/bin/npx-cli.js "$to/bin/npx"
  ldd "$node" | awk '$2 == "=>" && $3 !~ "^(/usr)?/lib" { print $3 }' | xargs -r cp -t "$to/lib"
}

make_images() {
  if ! has_image base; then
    say "Making a Debian 12 root"
    mmdebstrap --quiet --variant=minbase bookworm "$cache/base.tar"
    import_image base "$cache/base.tar"
    rm "$cache/base.tar"
  fi
  if ! has_image node; then
    rm -rf "$cache/node"
    copy_node "$cache/node/usr/local"
    import_image node "$cache/node"
  fi
  if ! has_image micromamba; then
    install -D "$(command -v micromamba)" "$cache/micromamba/usr/bin/micromamba"
    ln -sfn usr/bin "$cache/micromamba/bin"
    import_image micromamba "$cache/micromamba"
  fi
}

# Builds in the roots share this machine's compiler cache, so an unchanged file is not compiled again.
share_compiler_cache() {
  compiler_cache=$(ccache --get-config cache_dir)
  mkdir -p "$compiler_cache"
  cat >"$cache/ccache.conf" <<CONF
cache_dir = /opt/ccache
base_dir = /src
hash_dir = false
compiler_check = content
max_size = $(ccache --get-config max_size)
sloppiness = $(ccache --get-config sloppiness)
CONF
}

prepare_roots() {
  mkdir -p "$cache/run"
  exec {lock}>"$cache/lock"
  flock --nonblock "$lock" || die "another run is using $cache"
  # buildah counts its mounts there, and those end with this namespace.
  mount --types tmpfs none "$cache/run"
  cat >"$CONTAINERS_STORAGE_CONF" <<CONF
[storage]
driver = "${STORAGE_DRIVER:-overlay}"
graphroot = "$cache/storage"
runroot = "$cache/run"
CONF
  make_images
  share_compiler_cache
  echo "ssl_verify: /opt/ca.pem" >"$cache/condarc"
  local modules
  modules=$(node --print 'module.paths.find((folder) => fs.existsSync(folder + "/@modelcontextprotocol"))')
  lent=("$PWD/tests:/opt/suite/tests" "$PWD/package.json:/opt/suite/package.json"
    "$modules:/opt/suite/node_modules" "$cache/node/usr/local:/opt/node")
  [[ ! -d ../shared/data ]] || lent+=("$(realpath ../shared/data):/opt/shared/data")
  trap clean_up EXIT
}

# Leaves the kept roots, and the images with their layers.
clean_up() {
  buildah containers --format '{{.ContainerName}}' | sed '/^kept-/d' | xargs -r buildah rm >/dev/null
}

# build_image [TARGET]: builds docker/Dockerfile, and prints the image's name.
build_image() {
  local name=localhost/graph-os:${1:-default} volumes=("${for_builds[@]/%/:ro}")
  # OCI's format has no health check.
  buildah build --format docker --layers --pull-never --file docker/Dockerfile --tag "$name" \
    ${1:+--target "$1"} --build-arg BASE=localhost/base --build-arg NODE=localhost/node \
    --build-arg MICROMAMBA=localhost/micromamba \
    --volume "$compiler_cache:/opt/ccache" "${volumes[@]/#/--volume=}" . >&2
  echo "$name"
}

# new_root IMAGE: prints the folder of a copy that lasts for this run.
new_root() {
  buildah mount "$(buildah from --pull-never "$1")"
}

# kept_root NAME: the same for a Debian root that keeps its changes.
kept_root() {
  buildah inspect "kept-$1" &>/dev/null || buildah from --pull-never --name "kept-$1" base >/dev/null
  buildah mount "kept-$1"
}

# image_with PACKAGE: prints the name of a Debian image that has it.
image_with() {
  if ! has_image "$1"; then
    local container
    container=$(buildah from --pull-never base)
    in_root "$(buildah mount "$container")" \
      sh -c "apt-get update -qq && apt-get install -y -qq --no-install-recommends $1" >&2
    buildah commit --quiet --rm "$container" "localhost/$1" >/dev/null
  fi
  echo "$1"
}

package_folder() {
  local image
  image=$(build_image package)
  new_root "$image"
}

# in_root FOLDER [BUBBLEWRAP OPTION...] COMMAND...
in_root() {
  # bubblewrap would make these for root alone.
  install -d "$1"/opt/{suite,shared}
  local pair options=()
  for pair in "${lent[@]}" "${for_builds[@]}"; do options+=(--ro-bind "${pair%:*}" "${pair##*:}"); done
  bwrap --bind "$1" / --dev /dev --proc /proc --unshare-pid --die-with-parent --chdir / --clearenv \
    --setenv PATH /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin --setenv HOME /root \
    --setenv LANG C.UTF-8 --setenv DEBIAN_FRONTEND noninteractive --setenv NODE_EXTRA_CA_CERTS /opt/ca.pem \
    --ro-bind /etc/resolv.conf /etc/resolv.conf --ro-bind /etc/hosts /etc/hosts \
    --bind "$compiler_cache" /opt/ccache "${options[@]}" "${@:2}"
}

# boot FOLDER SCRIPT [NSPAWN OPTION...]: starts systemd there, with only loopback, until the script ends.
boot() {
  local options=("${lent[@]/#/--bind-ro=}")
  if [[ ! -d /run/systemd/system ]]; then
    # This machine runs no systemd, to give it a unit and a folder in memory.
    options+=(--keep-unit)
    mount --mkdir --types tmpfs none /run/systemd/nspawn
  fi
  timeout 300 systemd-nspawn --quiet --directory "$1" --machine graph-os-test --register=no \
    --private-network --console=read-only "${options[@]}" "${@:3}" \
    --boot "systemd.run=$2" systemd.show_status=no
}
