#!/usr/bin/env bash
# Runs `cudafix install` and a real build on aarch64, under qemu, in a Debian root with no CUDA.
# Needs Debian's mmdebstrap and qemu-user-static, and Linux 6.7 for a binfmt_misc of the namespace's own.
# Keeps 6 GB in CUDAFIX_TEST_CACHE.
set -euo pipefail
cd "$(dirname "$0")/../.."

root=${CUDAFIX_TEST_CACHE:-/var/cache/cudafix-tests}/arm
site=$root/venv/lib/python3.11/site-packages

install_for_arm() {
  python3 -m pip install -qq --no-compile --only-binary=:all: --python-version 3.11 --target "$site" \
    --platform=manylinux{2014,_2_{17,18,24,25,26,27,28,34}}_aarch64 "$@"
}

if [ "${1:-}" != --inside ]; then
  if [ ! -e "$root/.ready" ]; then
    rm -rf "$root"
    mmdebstrap --quiet --variant=extract --architectures=arm64 \
      --include=bash,dash,coreutils,grep,libc-bin,g++,python3-dev,python3-venv bookworm "$root"
    mkdir -p "$root"/{dev,proc,tmp,etc/ssl}
    ln -s g++ "$root/usr/bin/c++"
    install_for_arm torch==2.14.1 numpy
    touch "$root/.ready"
  fi
  rm -rf "$root/work"
  mkdir "$root/work"
  python3 -m pip wheel -qq --no-deps --wheel-dir "$root/work" .
  install_for_arm --upgrade "$root"/work/cudafix-*.whl
  cp tests/real/scripts/build.py "$root/work"
  cp -L /etc/hosts /etc/resolv.conf "$root/etc"
  exec unshare --user --map-root-user --mount tests/arm/check.sh --inside
fi

mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
for folder in dev proc etc/ssl; do mount --rbind "/$folder" "$root/$folder"; done

on_arm() {
  unshare --root "$root" --wd /work /usr/bin/env HOME=/work PATH=/venv/bin:/usr/bin:/bin TORCH_CUDA_ARCH_LIST=9.0 "$@"
}

on_arm python3 -m venv --without-pip /venv
test "$(on_arm uname -m)" = aarch64
on_arm python build.py --setup=never 2>&1 | grep -E 'Ninja is required|CUDA_HOME' || test "${PIPESTATUS[1]}" = 0
on_arm python -m cudafix install --yes
on_arm python build.py | grep '"answer": 13000'
echo "On aarch64, the build fails without cudafix, and builds and loads with it."
