#!/usr/bin/env bash
# Fuzzes each parser for some seconds, one for each core at a time, after `cmake --build --preset
# sanitize`. An input that breaks one is left in its corpus/ folder, which the unit tests replay.
#
#   tests/fuzz/run.sh SECONDS [TARGET]...
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$here/../../build-sanitize
seconds=$1
shift

if (($# != 1)); then
  (($# > 0)) || set -- "$here"/corpus/*
  printf '%s\0' "${@##*/}" | xargs -0 -n 1 -P "$(nproc)" "$0" "$seconds"
  exit
fi

mkdir -p "$build/fuzz/$1"
log=$build/fuzz/$1.log
if ! CUSHIM_FUZZ_TARGET=$1 "$build/bin/fuzz" -max_total_time="$seconds" -timeout=20 \
  -artifact_prefix="$here/corpus/$1/" "$build/fuzz/$1" "$here/corpus/$1" 2>"$log"; then
  tail -n 40 "$log"
  exit 1
fi
echo "$1: $(tail -n 1 "$log")"
