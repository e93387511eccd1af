#!/usr/bin/env bash
# Makes DIR a stand-in for a cuDNN tarball: its two main headers, and a library whose
# cudnnGetVersion() returns VERSION.
#
#   make-stand-in.sh DIR VERSION
set -euo pipefail

dir=$1 version=$2
IFS=. read -r major minor patch <<<"$version"
mkdir -p "$dir/include" "$dir/lib"
cd "$dir"

cat >include/cudnn_version.h <<EOF
#define CUDNN_MAJOR $major
#define CUDNN_MINOR $minor
#define CUDNN_PATCHLEVEL $patch
#define CUDNN_VERSION $((major * (major < 9 ? 1000 : 10000) + minor * 100 + patch))
EOF
cat >include/cudnn.h <<'EOF'
#pragma once
#include <stddef.h>
#include "cudnn_version.h"
#ifdef __cplusplus
extern "C"
#endif
size_t cudnnGetVersion(void);
EOF
printf '#include "include/cudnn.h"\nsize_t cudnnGetVersion(void) { return CUDNN_VERSION; }\n' |
  cc -x c - -shared -fPIC -Wl,-soname,"libcudnn.so.$major" -o "lib/libcudnn.so.$version"
ln -sf "libcudnn.so.$version" "lib/libcudnn.so.$major"
ln -sf "libcudnn.so.$major" lib/libcudnn.so
