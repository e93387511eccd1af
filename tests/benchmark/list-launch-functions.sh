#!/usr/bin/env bash
# Rewrites shim/launch_functions.ld: the functions that a working compile runs through. Run it, and
# build again, when launch_benchmark shows that the launch path has drifted. Needs valgrind.
set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$repo/integration/make-stand-in.sh" cudnn 8.9.7
printf "CUDNN_%s:PATH=$work/cudnn/%s\n" INCLUDE_PATH include LIBRARY_PATH lib/libcudnn.so >CMakeCache.txt
cp "$repo/build/bin/do_nothing" c++
mkdir cache
cp c++ cache/ccache

# compile DIRECTORY_ON_PATH [WRAPPER]...
compile() {
  env -i PATH="$work/$1" HOME="$work" CUDNN_INCLUDE_DIR="$work/cudnn/include" "${@:2}" \
    "$repo/build/bin/cushim" "$work/c++" --sysroot=none -Ia -isystem b -DC -Wall -MD -MF d \
    -o CMakeFiles/e.dir/f.o -c f.cpp
}
compile none # This writes the build's state, which later calls only read.
for path in none cache; do
  compile $path "$(command -v valgrind)" -q --tool=callgrind --demangle=no --callgrind-out-file=$path.profile
done

{
  echo "/* Written by tests/benchmark/list-launch-functions.sh. */"
  sed -n "s/^c\?fn=([0-9]*) \(_Z[A-Za-z0-9_]*\).*/\1/p" ./*.profile |
    sed -E 's/([CD])[12]([EI])/\1?\2/; s/.*/*(.text.&*)/' | LC_ALL=C sort -u
} >"$repo/shim/launch_functions.ld"
