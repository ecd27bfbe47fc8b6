#!/usr/bin/env bash
# Runs tests/unit/test_windows.py on a real Windows Python, under wine.
# Needs wine (Debian's wine and wine64) and micromamba. Keeps its downloads in CUDAFIX_TEST_CACHE.
set -euo pipefail
cd "$(dirname "$0")/../.."

folder=${CUDAFIX_TEST_CACHE:-/var/cache/cudafix-tests}/windows
if [ ! -e "$folder/.ready" ]; then
  rm -rf "$folder"
  micromamba create -qy --platform win-64 -p "$folder/python" -c conda-forge python=3.11
  python3 -m pip install -qq --target "$folder/python/Lib/site-packages" packaging filelock pyelftools webencodings
  touch "$folder/.ready"
fi

export WINEPREFIX=$folder/wine WINEDEBUG=-all WINDOWS_PYTHON=$folder/python/python.exe
wineboot --init
tests/run.sh -q tests/unit/test_windows.py "$@"
