#!/usr/bin/env bash
# Fetches the real packages that some tests run against, from conda-forge and PyPI.
#
#   fetch-packages.sh DIR [--slow]
#
# A package that cannot be had is reported and left out; the tests that need it then skip.
set -euo pipefail

dir=$1
mkdir -p "$dir"

# fetch NAME COMMAND...: runs COMMAND unless DIR/NAME was made by the same one.
fetch() {
  local name=$1 stamp=$dir/$1.done
  shift
  [[ -f $stamp && $(<"$stamp") == "$*" ]] && return
  rm -rf "${dir:?}/$name" "$stamp"
  echo "fetching $name"
  if "$@" >"$dir/$name.log" 2>&1; then
    echo "$*" >"$stamp"
  else
    echo "could not fetch $name: $(tail -n 1 "$dir/$name.log")" >&2
  fi
}

conda() {
  local name=$1
  shift
  fetch "$name" micromamba create -q -y -p "$dir/$name" --override-channels -c conda-forge "$@"
}

wheels() {
  local name=$1
  shift
  fetch "$name" python3 -m pip install -q --no-deps --only-binary :all: --target "$dir/$name" "$@"
}

# torch_environment NAME PACKAGE...
torch_environment() {
  python3 -m venv "$dir/$1" && "$dir/$1/bin/pip" install -q "${@:2}"
}

# The files of Debian's own CUDA toolkit and of the gcc that it uses, from the non-free component.
debian_toolkit() {
  local work=$dir/debian-toolkit deb gcc
  local apt=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/apt/sources"
    -o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt/cache" -o APT::Sandbox::User=root)
  mkdir -p "$work"/apt/{sources,lists/partial,cache/archives/partial} &&
    awk -v RS= 'NR == 1' /etc/apt/sources.list.d/debian.sources |
    sed 's/^Components:.*/Components: main non-free/' >"$work/apt/sources/debian.sources" &&
    apt-get "${apt[@]}" update || return
  gcc=$(apt-cache "${apt[@]}" depends nvidia-cuda-toolkit | sed -n 's/.*Depends: g++-//p' | head -n 1)
  (cd "$work/apt" && apt-get "${apt[@]}" download nvidia-cuda-{toolkit,dev} '?name(^libcudart[0-9.]+$)' \
    {g++,gcc,cpp}-"$gcc" lib{stdc++,gcc}-"$gcc"-dev) || return
  for deb in "$work"/apt/*.deb; do
    dpkg --fsys-tarfile "$deb" | tar -x -C "$work" --exclude='lib[cn][upv][!d]*_static*.a' || return
  done
  cp --remove-destination "$work/etc/nvcc.profile" "$work/usr/lib/nvidia-cuda-toolkit/bin/" &&
    rm -r "$work/apt"
}

conda cudnn8 --no-deps cudnn=8.9.7.29=h092f7fd_3
conda cudnn9 --no-deps libcudnn=9.20.0.48 libcudnn-dev=9.20.0.48
conda cuda12 cuda-version=12.4 cuda-nvcc-impl cuda-cudart-dev cuda-nvrtc-dev libcublas-dev \
  libcusparse-dev libcusolver-dev libcufft-dev libcurand-dev
conda extras --no-deps cuda-version=12.4 cuda-{cudart,cudart-dev,driver-dev}{,_linux-64}=12.4.127 \
  cuda-{cupti,cupti-dev,nvml-dev,nvtx,nvtx-dev}=12.4.127 cuda-crt-dev_linux-64=12.4.131 \
  libnvjitlink{,-dev}=12.4.127 \
  libnpp{,-dev}=12.2.5.30
conda cuda13 cuda-version=13.0 cuda-nvcc-impl cuda-cudart-dev
conda libtorch --no-deps libtorch=2.1.0=cuda120_h86db2e7_303
conda siblings --no-deps nccl=2.32.3.1 libcudss=0.7.1.4 \
  libcudss-dev=0.7.1.4 cutensor=2.6.0.4 libnvshmem3=3.5.19 libnvshmem-dev=3.5.19
wheels wheels nvidia-cudnn-cu12==9.29.0.40 nvidia-cuda-runtime-cu12==12.4.127 \
  nvidia-cuda-nvcc-cu12==12.4.131 nvidia-cuda-cccl-cu12==12.4.127.post1 \
  nvidia-curand-cu12==10.3.5.147 nvidia-nccl-cu12==2.21.5 nvidia-cusparselt-cu12==0.7.1

wheels wheels13 nvidia-cuda-{nvcc,crt}==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-runtime==13.0.96 \
  nvidia-cuda-cccl==13.0.85 nvidia-cusparselt-cu13==0.10.0
wheels frontend nvidia-cudnn-frontend==1.35.1
conda new-tools cmake=4.4 ccache=4.14 sccache
conda old-ccache ccache=4.3
conda new-compilers gxx=14 clangxx=19 clang-tools=19
conda gcc14 gxx_impl_linux-64=14

if [[ ${2-} == --slow ]]; then
  fetch new-torch torch_environment new-torch torch==2.16.0 setuptools wheel ninja numpy
  fetch torch torch_environment torch torch==2.10.0 setuptools wheel ninja numpy \
    nvidia-cuda-nvcc-cu12==12.8.93 nvidia-cuda-cccl-cu12==12.8.90
  wheels uv uv
  fetch debian-toolkit debian_toolkit
  conda build-environment libabseil re2 xxhash cli11 nlohmann_json zlib minizip cxx-compiler \
    cmake ninja pkg-config
fi
