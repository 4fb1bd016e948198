#!/usr/bin/env bash
# What the scripts in this folder share. Each takes a build folder, and a folder to write to.
# shellcheck disable=SC2034  # The variables are for those scripts.
set -euo pipefail
shopt -s inherit_errexit
umask 022

if [[ ! -f ${1:-}/CMakeCache.txt || -z ${2:-} ]]; then
  echo "$0: give a build folder, such as build/release, and a folder to write to" >&2
  exit 2
fi

packaging=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
build=$(realpath "$1")
out=$(realpath -m "$2")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
arch=$(dpkg --print-architecture)
mkdir -p "$out"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Every file gets the time of the last commit, so that one build gives the same archives each time.
: "${SOURCE_DATE_EPOCH:=$(git -C "$packaging" log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH

# stage COMPONENT PREFIX
stage() {
  cmake --install "$build" --component "$1" --prefix "$2" --strip >/dev/null
}

# Tar, without the builder's name or clock.
archive() {
  tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" "$@"
}

# Moves a finished file to where it belongs, and prints that.
deliver() {
  mv "$1" "$out"
  echo "$out/${1##*/}"
}

# Libraries that are all headers, so that their code is in the program itself.
COMPILED_IN=(libcli11-dev libdtl-dev libexpected-dev)

# copy_licences FOLDER PACKAGE...: also lists the sources that Debian built those packages from.
copy_licences() {
  local package
  mkdir -p "$1"
  for package in "${@:2}"; do cp "/usr/share/doc/${package%:*}/copyright" "$1/${package%:*}"; done
  dpkg-query --show --showformat '${Package}: Debian source ${source:Package} ${source:Version}\n' "${@:2}" \
    >"$1/SOURCES"
}
