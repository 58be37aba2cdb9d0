# shellcheck shell=bash
# What the scripts share: messages, and installing programs into .tools/.
# Written for bash 3.2, which macOS ships.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tools=${PROMPTTUNE_TOOLS:-$root/.tools}

say() { printf '%s\n' "$*" >&2; }
die() { say "$(basename "$0"): $*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }
need_go() { have go || die "Go is not installed: get version 1.26 or later from https://go.dev/dl/"; }

# download URL FILE leaves either the whole file or none.
download() {
  mkdir -p "$(dirname "$2")" &&
    curl --fail --silent --show-error --location --retry 3 --output "$2.part" "$1" &&
    mv "$2.part" "$2"
}

# find_conda sets conda to a program that installs conda packages.
find_conda() {
  local platform
  for conda in micromamba mamba conda "$tools/micromamba"; do
    if have "$conda"; then return; fi
  done
  case "$(uname -s) $(uname -m)" in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64" | "Linux arm64") platform=linux-aarch64 ;;
    "Darwin x86_64") platform=osx-64 ;;
    "Darwin arm64") platform=osx-arm64 ;;
    *) return 1 ;;
  esac
  say "Downloading the micromamba installer (about 20 MB) from github.com into $tools."
  download "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform" "$conda" &&
    chmod +x "$conda"
}

# install_package NAME SPEC installs a conda-forge package in $tools/NAME, unless it is there.
install_package() {
  local prefix=$tools/$1 spec=$2
  if [ "$(cat "$prefix/.installed" 2>/dev/null)" = "$spec" ]; then return; fi
  find_conda || return
  say "Installing $spec from conda-forge into $prefix."
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$tools/mamba} \
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$spec" >&2 &&
    echo "$spec" >"$prefix/.installed"
}
