#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing. Elsewhere it names them.
#
#   install-packages.sh build|test|lint     (each includes those before it)
set -euo pipefail
level=$1

# PACKAGE=EVIDENCE: a program, or a pkg-config module after "pc:". Without dpkg, the evidence
# decides; a package that has none is assumed to be there.
wanted=("g++=c++" make=make cmake=cmake ninja-build=ninja pkg-config=pkg-config
  libabsl-dev=pc:absl_strings libre2-dev=pc:re2 libxxhash-dev=pc:libxxhash
  zlib1g-dev=pc:zlib libminizip-dev=pc:minizip libcli11-dev=pc:CLI11
  nlohmann-json3-dev=pc:nlohmann_json)
if_offered=()
if [[ $level != build ]]; then
  wanted+=(libgtest-dev=pc:gtest libgmock-dev=pc:gmock googletest= clang=clang++ lld=ld.lld
    mold=mold ccache=ccache distcc=distccd meson=meson autoconf=autoconf
    zsh=zsh strace=strace git=git file=file man-db=man util-linux=setpriv bsdutils=script
    clang-tidy=clang-tidy clangd=clangd clang-tools= mpich=mpicxx libmpich-dev=
    python3-dev= python3-setuptools= python3-pip= python3-venv= locales=localedef
    python3-wheel= redis-server=redis-server)
  wanted+=(libelf-dev=pc:libelf) # The upgrade test builds 0.1 and 0.2, which need it.
  # Newer systems have moved gold out of binutils.
  command -v ld.gold >/dev/null || if_offered+=(binutils-gold=ld.gold)
fi
if [[ $level == lint ]]; then
  wanted+=(clang-format=clang-format shellcheck=shellcheck)
  if_offered+=(libclang-rt-dev=) # Older systems have the sanitizers in clang's own packages.
fi

is_present() {
  local package=${1%%=*} evidence=${1#*=}
  if command -v dpkg-query >/dev/null; then
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] && return
    # The tests run with only /usr/bin on PATH.
    [[ -n $evidence && $level == build ]] || return 1
  fi
  case $evidence in
    "") ;;
    pc:*) pkg-config --exists "${evidence#pc:}" 2>/dev/null ;;
    *) command -v "$evidence" >/dev/null ;;
  esac
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >/dev/null
}

missing=()
for entry in "${wanted[@]}"; do
  is_present "$entry" || missing+=("${entry%%=*}")
done

# Prints those of if_offered that are missing, and that apt has a package for.
offered() {
  local entry
  for entry in "${if_offered[@]}"; do
    if ! is_present "$entry" && apt-cache show "${entry%%=*}" >/dev/null 2>&1; then
      echo "${entry%%=*}"
    fi
  done
}

if ((${#missing[@]} > 0)) || [[ -n $(offered) ]]; then
  if ! command -v apt-get >/dev/null || { ((EUID != 0)) && ! command -v sudo >/dev/null; }; then
    echo "Install these first (Debian's names): ${missing[*]} $(offered | xargs)" >&2
    exit 1
  fi
  apt_get update
  mapfile -t -O "${#missing[@]}" missing < <(offered)
  echo "Installing: ${missing[*]}"
  apt_get install -y --no-install-recommends "${missing[@]}"
fi

# g++'s translated messages are in a package named for its version.
if [[ $level != build ]] && command -v apt-get >/dev/null; then
  translations=gcc-$(g++ -dumpversion)-locales
  is_present "$translations=" || { apt_get update && apt_get install -y "$translations"; }
fi
