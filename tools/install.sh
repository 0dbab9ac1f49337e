# shellcheck shell=bash
# Sourced by ./dev, in the project's root: installs what a command is missing, or says what to install.

venv=$PWD/build/venv
python=$venv/bin/python
python_versions=tools/python-versions.txt
readonly onnxruntime_package=$PWD/build/bench/onnxruntime-cpp
readonly onnxruntime_headers=$onnxruntime_package/include/onnxruntime/core/session
readonly peers=$PWD/build/peers
readonly zlib_for_arm=$peers/zlib-aarch64
readonly scripted_peers=$peers/scripted
readonly libtensorflow_package=$peers/libtensorflow

fail() {
  echo "dev: $*" >&2
  exit 1
}

has_command() { command -v "$1" >/dev/null; }

has_header() { printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ - &>/dev/null; }

# Looks for what a Debian package provides, so that a copy from anywhere else serves too.
has_package() {
  case $1 in
    g++) has_command "${CXX:-c++}" ;;
    binutils) has_command objdump ;;
    ninja-build) has_command ninja ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    zlib1g-dev) has_header zlib.h ;;
    libstb-dev) has_header stb/stb_image.h || has_header stb_image.h ;;
    rapidjson-dev) has_header rapidjson/reader.h ;;
    opencl-c-headers) has_header CL/cl.h ;;
    ocl-icd-libopencl1) compgen -G '/usr/lib/*/libOpenCL.so.1' >/dev/null ;;
    pocl-opencl-icd) [[ -f /etc/OpenCL/vendors/pocl.icd ]] ;;
    libopenblas0-pthread) compgen -G '/usr/lib/*/openblas-pthread/libopenblas.so.0' >/dev/null ;;
    lld-14) has_command lld-link-14 ;;
    libeigen3-dev) has_header eigen3/Eigen/Core ;;
    libviennacl-dev) has_header viennacl/vector.hpp ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    g++-mingw-w64-x86-64-posix) has_command x86_64-w64-mingw32-g++-posix ;;
    g++-mingw-w64-i686-posix) has_command i686-w64-mingw32-g++-posix ;;
    g++-aarch64-linux-gnu) has_command aarch64-linux-gnu-g++ ;;
    libz-mingw-w64) [[ -f /usr/i686-w64-mingw32/lib/zlib1.dll ]] ;;
    libz-mingw-w64-dev) [[ -f /usr/x86_64-w64-mingw32/lib/libz.a ]] ;;
    googletest) [[ -f /usr/src/googletest/CMakeLists.txt ]] ;;
    fp-compiler) has_command fpc ;;
    fpc-source) compgen -G '/usr/share/fpcsrc/*/rtl' >/dev/null ;;
    wine64) [[ -x /usr/lib/wine/wine64 ]] ;;
    libc6-i386) [[ -e /lib/ld-linux.so.2 ]] ;;
    libc++-14-dev | libc++abi-14-dev) compgen -G "/usr/lib/llvm-14/lib/${1%-14-dev}.a" >/dev/null ;;
    qemu-user) has_command qemu-x86_64 ;;
    locales) [[ -f /usr/share/i18n/locales/de_DE ]] ;;
    libclang-rt-14-dev) compgen -G '/usr/lib/llvm-14/lib/clang/*/lib/linux/libclang_rt.fuzzer-*.a' >/dev/null ;;
    llvm-14) has_command llvm-symbolizer-14 ;;
    mono-mcs) has_command mcs ;;
    python3-dev) [[ -f $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ;;
    python3-venv) python3 -c 'import ensurepip' &>/dev/null ;;
    *) has_command "$1" ;;
  esac
}

need_packages() {
  local package missing=() as_root=()
  for package; do
    has_package "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  has_command apt-get || fail "install your system's equivalents of these Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    has_command sudo || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, though the packages may well come from another.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 ||
    fail "could not install ${missing[*]}"
}

# From here on, $python is that of build/venv-NAME: for packages whose versions clash with the usual ones.
use_python_environment() {
  venv=$PWD/build/venv-$1
  python=$venv/bin/python
  python_versions=tools/python-versions-$1.txt
}

need_python_packages() {
  local versions=$python_versions stamps=$venv/installed package missing=()
  if [[ ! -x $python || ! -d $stamps ]]; then
    need_packages python3-venv
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "python3 must be version 3.11 or later"
    python3 -m venv --clear "$venv"
    mkdir "$stamps"
  fi
  for package; do
    cmp -s "$versions" "$stamps/$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]} into $venv" >&2
  "$python" -m pip install --quiet --disable-pip-version-check --constraint "$versions" "${missing[@]}" >&2
  for package in "${missing[@]}"; do
    cp "$versions" "$stamps/$package"
  done
}

# need_conda_package PACKAGE PREFIX FILE [OPTION]...: installs from conda-forge into PREFIX, unless FILE is there.
need_conda_package() {
  local package=$1 prefix=$2 file=$3 options=("${@:4}")
  [[ -f $file ]] && return
  has_command micromamba || fail "${package%%=*} comes from conda-forge. Install micromamba and try again," \
    "or run: conda create -p '$prefix' -c conda-forge '$package' ${options[*]}"
  echo "Installing ${package%%=*} into $prefix" >&2
  micromamba create --yes --quiet "${options[@]}" --prefix "$prefix" --channel conda-forge "$package" >&2
}

# ONNX Runtime's wheel has no header. Its C API only grows, so an older release's header serves.
need_onnxruntime_headers() {
  need_conda_package 'onnxruntime-cpp=1.24.2=*cpu' "$onnxruntime_package" \
    "$onnxruntime_headers/onnxruntime_c_api.h" --no-deps
}

# TensorFlow's own C library, with its headers and the libraries that it needs.
need_libtensorflow() {
  need_conda_package 'libtensorflow=2.19.1=cpu*' "$libtensorflow_package" "$libtensorflow_package/lib/libtensorflow.so"
}

# need_mkl linux-64|win-64
need_mkl() {
  if [[ $1 == win-64 ]]; then
    need_conda_package mkl=2025.3 "$peers/mkl-windows" "$peers/mkl-windows/Library/bin/mkl_rt.2.dll" --platform "$1"
  else
    need_conda_package mkl=2026.1.0 "$peers/mkl" "$peers/mkl/lib/libmkl_rt.so.3"
  fi
}

need_zlib_for_arm() { need_conda_package zlib=1.3 "$zlib_for_arm" "$zlib_for_arm/lib/libz.a" --platform linux-aarch64; }

# need_bare_wheels FOLDER [PIP'S ARGUMENT]...: without the packages that they depend on.
need_bare_wheels() {
  local folder=$1
  cmp -s "$python_versions" "$folder/installed" && return
  rm -rf "$folder"
  "$python" -m pip install --quiet --disable-pip-version-check --constraint "$python_versions" --no-deps --no-compile \
    --only-binary=:all: --target "$folder" "${@:2}" >&2
  cp "$python_versions" "$folder/installed"
}

# Wheels for Windows, whose DLLs the doctor examines.
need_windows_wheels() { need_bare_wheels "$peers/windows-wheels" --platform win_amd64 "$@"; }

# Their wheels ask for PyTorch and OpenCV, which the benchmark does not use.
need_scripted_peers() { need_bare_wheels "$scripted_peers" ncnn pnnx MNN; }

# PyTorch and Transformers, which export the models of `./dev test models` into build/models.
need_exported_models() {
  local prefix=$peers/exporter
  need_conda_package pytorch-cpu=2.10 "$prefix" "$prefix/bin/python" python=3.12 transformers=4.57 onnx timm
  "$prefix/bin/python" -P bench/models/export.py build/models >&2
}
