#!/usr/bin/env bash
# Unpacks some packages that hold YAML files into the folder $1, and prints it. $2 is the pip to use.
set -euo pipefail
if [ ! -d "$1" ]; then
    "${2:-pip}" install -q --no-deps --no-compile --only-binary :all: --upgrade --target "$1.part" \
        ansible-core==2.17.7 asdf-standard==1.1.1 dask==2024.12.1 hydra-core==1.3.2 jupyterhub==5.2.1 \
        ultralytics==8.3.55 >&2
    mv "$1.part" "$1"
fi
echo "$1"
