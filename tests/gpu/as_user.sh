#!/bin/bash
# Usage, as root: as_user.sh WHEELS COMMAND...
# Runs the command as `nobody`, in a fresh venv that sees the packages of `python3` and has every wheel in the
# folder WHEELS. The machine's own toolkit is hidden, unless KEEP_TOOLKIT is set. No index is needed.
set -euo pipefail
[ "${1:-}" = inside ] || exec unshare --mount "$0" inside "$(realpath "$1")" "${@:2}"
wheels=$2
gpu_tests=$(realpath "$(dirname "$0")")
[ -n "${KEEP_TOOLKIT:-}" ] || . "$gpu_tests/hide_toolkit.sh"
unset CUDAFIX_HOME TORCH_EXTENSIONS_DIR

export HOME=$(mktemp -d) PIP_NO_INDEX=1 PIP_FIND_LINKS=$wheels PIP_NO_CACHE_DIR=1
python3 -m venv --without-pip "$HOME/venv"
python3 -c 'import site; print(site.getsitepackages()[0])' >"$(echo "$HOME"/venv/lib/*/site-packages)/base.pth"
python3 -m pip --python "$HOME/venv/bin/python" install -qq --no-deps --no-compile --ignore-installed "$wheels"/*.whl
cp -r "$gpu_tests/." "$HOME"
chown -R nobody: "$HOME"
cd "$HOME"
export PATH=$HOME/venv/bin:$PATH USER=nobody LOGNAME=nobody TMPDIR=$HOME
exec setpriv --reuid=nobody --regid=nogroup --clear-groups "${@:3}"
