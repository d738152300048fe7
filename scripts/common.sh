# Sourced by the other scripts: moves to the project's root, and defines what they share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# With paths relative to the sources, ccache serves a build in any copy of them.
export CCACHE_BASEDIR=$PWD
# What ccache needs in order to serve sources that use a precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime CCACHE_PCH_EXTSUM=1

# install_packages NAME...: installs those of Debian's packages that are missing.
install_packages() {
  local missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure FOLDER OPTION...: sets up a build folder, unless that has been done.
configure() {
  [[ -f $1/build.ninja ]] || cmake -S . -B "$1" -G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-22 "${@:2}"
}

# make_environment: sets $environment to a Python environment with Triton and ROCm's device libraries.
make_environment() {
  local triton=${TRITON_VERSION:-3.6}
  environment=${SWELL_TEST_ENVIRONMENT:-$PWD/build/integration${TRITON_VERSION:-}}
  [[ -x $environment/bin/pytest ]] || micromamba create -q -y -p "$environment" -c conda-forge \
    "python=${PYTHON_VERSION:-3.12}" pip pytest numpy scikit-build-core nanobind "triton=$triton" rocm-device-libs=6.4.3
}

# LLVM's libraries are not instrumented, so they would not undo the poisoning that its headers do.
export ASAN_OPTIONS=allow_user_poisoning=0
