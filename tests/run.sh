#!/bin/sh
# Runs the tests in an environment of their own. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --upgrade pip  # The tests of isolated builds need a new one.
"$venv/bin/python" -m pip install --quiet --editable '.[test]'
exec "$venv/bin/python" -m pytest "$@"
