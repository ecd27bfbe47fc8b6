#!/bin/sh
# Runs train.py in an environment of its own. The first run downloads torch, about 3 GB.
set -eu
cd "$(dirname "$0")/.."
venv=${VENV:-.venv-example}
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet . torch numpy
"$venv/bin/python" -m cudafix install --yes
exec "$venv/bin/python" examples/train.py
