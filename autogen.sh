#!/bin/sh
# Generates ./configure in a git checkout. A release tarball already has it.
set -eu
cd "$(dirname "$0")"
mkdir -p m4
exec autoreconf --install
