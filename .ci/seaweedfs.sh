#!/usr/bin/env bash
# Installs SeaweedFS, the S3 server of the tests, into the folder $1, and prints where its program is.
set -euo pipefail
[ -x "$1/bin/weed" ] || micromamba create -q -y -p "$1" -c conda-forge seaweedfs >&2
echo "$1/bin/weed"
