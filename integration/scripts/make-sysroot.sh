#!/usr/bin/env bash
# Makes DIR a --sysroot that is this machine less its NVIDIA libraries. A compiler finds a cuDNN in
# /usr or /usr/local unasked, so a build that should fail for want of one would pass.
#
#   make-sysroot.sh DIR [VISIBLE]
#
# GNU ld looks for a library's run path below the sysroot, so VISIBLE appears there too.
set -euo pipefail
shopt -s nullglob

root=$1
multiarch=$(uname -m)-linux-gnu
rm -rf "$root"

mirror() {
  local entry kept=()
  [[ -d $1 ]] || return 0
  for entry in "$1"/*; do
    case ${entry##*/} in
      "$multiarch" | cuda* | cud[ns]* | cublas* | cusparse* | cusolver* | cufft* | curand*) ;;
      cutensor* | nccl* | nvshmem* | nvrtc* | NvInfer* | thrust | cub | crt | nv) ;;
      libcud[ans]* | libcublas* | libcus[po]* | libcufft* | libcurand* | libcutensor*) ;;
      libnccl* | libnvshmem* | libnvrtc* | libnvinfer*) ;;
      *) kept+=("$entry") ;;
    esac
  done
  mkdir -p "$root$1"
  ((${#kept[@]} == 0)) || ln -s -t "$root$1" "${kept[@]}"
}

for dir in include "include/$multiarch" lib "lib/$multiarch" lib64; do
  mirror "/usr/$dir"
done
ln -s usr/lib "$root/lib"
ln -s usr/lib64 "$root/lib64"
if [[ -n ${2-} ]]; then
  mkdir -p "$root$(dirname "$2")"
  ln -s "$2" "$root$2"
fi
