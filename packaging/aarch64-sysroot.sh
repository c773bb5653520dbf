#!/bin/bash
# Unpacks the arm64 builds of the library's and the unit tests' dependencies into a folder.
# apt keeps its state in that folder too, so the host gets no foreign architecture.
set -euo pipefail

root=$(realpath -m "${1:?Usage: $0 FOLDER}")
[[ -e $root/complete ]] && exit
mkdir -p "$root"/apt/{lists/partial,debs}
cd "$root/apt/debs"

private_apt() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
    -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$root/apt/lists" \
    -o Dir::State::status=/dev/null -o Dir::Cache="$root/apt" "$@"
}

private_apt update
private_apt download libfmt-dev libfmt9 libgmock-dev libgtest-dev liburing-dev liburing2 \
  libxxhash-dev libxxhash0
for package in *.deb; do dpkg-deb --extract "$package" "$root"; done
touch "$root/complete"
