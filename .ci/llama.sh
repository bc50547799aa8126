#!/usr/bin/env bash
# Installs llama-server and builds a GGUF in a cache folder, skipping what is already there, and prints the
# variables by which the tests find them:
#
#     eval "$(.ci/llama.sh)"            # SmolLM2-135M, for the tests
#     eval "$(.ci/llama.sh 1.7B)"       # SmolLM2-1.7B, for the evaluation; 5 GB
#     eval "$(.ci/llama.sh granite)"    # Granite 4.0 350M, which was trained on tools
set -euo pipefail

size=${1:-135M}
here=$(cd "$(dirname "$0")" && pwd)
cache=${VCLI_CACHE:-$here/../.cache}
mkdir -p "$cache"
cache=$(cd "$cache" && pwd)
server=$cache/llama/bin/llama-server
case $size in
    granite) repository=ibm-granite/granite-4.0-350m model=$cache/granite-350M.gguf ;;
    *) repository=HuggingFaceTB/SmolLM2-$size-Instruct model=$cache/smol-$size.gguf ;;
esac

if [ ! -x "$server" ]; then
    micromamba create -q -y -p "$cache/llama" -c conda-forge 'llama.cpp=*=cpu*' >&2
fi

if [ ! -f "$model" ]; then
    work=$(mktemp -d "$cache/build.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    python3 -m venv "$work/venv"
    "$work/venv/bin/pip" install -q huggingface_hub gguf numpy >&2
    "$work/venv/bin/python" "$here/to_gguf.py" "$repository" "$work/weights" "$work/model.gguf" >&2
    mv "$work/model.gguf" "$model"
fi

printf 'export VCLI_TEST_LLAMA_SERVER=%q VCLI_TEST_LLAMA_MODEL=%q\n' "$server" "$model"
