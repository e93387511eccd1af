#!/usr/bin/env bash
# Builds cushim, then builds the example project without it and with it. Needs no CUDA.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cd "$here/.."
step() { printf '\n== %s\n' "$*"; }

step "Building cushim"
"$here/scripts/install-packages.sh" build
cmake --preset release >/dev/null
cmake --build --preset release --parallel "$(nproc)"
export PATH=$PWD/build/bin:$PATH

work=$PWD/build/demo
rm -rf "$work"
"$here/scripts/make-stand-in.sh" "$work/cudnn" 8.9.7
"$here/scripts/make-sysroot.sh" "$work/sysroot" "$work/cudnn"
unset CPATH CPLUS_INCLUDE_PATH LD_LIBRARY_PATH "${!CUDNN_@}" "${!CUSHIM_@}" "${!CMAKE_@}"
export CUDNN_INCLUDE_DIR=$work/cudnn/include CUDNN_LIB_DIR=$work/cudnn/lib
export XDG_CONFIG_HOME=$work LC_ALL=C

configure() {
  cmake -S "$here/example" -B "$work/$1" -G Ninja -DCMAKE_SYSROOT="$work/sysroot" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=NEVER -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    "${@:2}" >/dev/null
}

step "Without cushim, although CUDNN_INCLUDE_DIR is right"
mkdir -p "$work/without/.cmake/api/v1/query"
touch "$work/without/.cmake/api/v1/query/codemodel-v2"
configure without
if cmake --build "$work/without" >"$work/without.log" 2>&1; then
  echo "The example was meant to fail, and did not." >&2
  exit 1
fi
grep -B 1 'fatal error' "$work/without.log"

step "cushim audit"
cushim audit -p "$work/without" || (($? == 1))

step "With -DCMAKE_CXX_COMPILER_LAUNCHER=cushim"
configure with -DCMAKE_CXX_COMPILER_LAUNCHER=cushim
cmake --build "$work/with"
"$work/with/engine_test"

step "To install it: sudo cmake --install build   (or add --prefix ~/.local)"
