#!/usr/bin/env bash
# Installs llama-server and builds a SmolLM2 GGUF in a cache folder, skipping what is already there, and prints the
# variables by which the tests find them:
#
#     eval "$(.ci/llama.sh)"          # 135M, for the tests
#     eval "$(.ci/llama.sh 1.7B)"     # for the evaluation; 5 GB
set -euo pipefail

size=${1:-135M}
here=$(cd "$(dirname "$0")" && pwd)
cache=${VCLI_CACHE:-$here/../.cache}
mkdir -p "$cache"
cache=$(cd "$cache" && pwd)
server=$cache/llama/bin/llama-server
model=$cache/smol-$size.gguf

if [ ! -x "$server" ]; then
    micromamba create -q -y -p "$cache/llama" -c conda-forge 'llama.cpp=*=cpu*' >&2
fi

if [ ! -f "$model" ]; then
    work=$(mktemp -d "$cache/build.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    python3 -m venv "$work/venv"
    "$work/venv/bin/pip" install -q huggingface_hub gguf numpy >&2
    "$work/venv/bin/python" "$here/smol2gguf.py" "$size" "$work/weights" "$work/model.gguf" >&2
    mv "$work/model.gguf" "$model"
fi

printf 'export VCLI_TEST_LLAMA_SERVER=%q VCLI_TEST_LLAMA_MODEL=%q\n' "$server" "$model"
