# shellcheck shell=bash disable=SC2154
# The steps that the commands of ./dev are made of. It sources this file, and sets the variables.


heading() { printf '\n== %s\n' "$*"; }

asks_for_help() { [[ " $* " == *" --help "* || " $* " == *" -h "* ]]; }

# configure PRESET [CMAKE OPTION]...
configure() {
  local options=(-DINLAY_BUILD_BENCH=OFF)
  if [[ " $* " == *" -DINLAY_BUILD_BENCH=ON "* ]]; then
    options=(-DINLAY_BENCH_ONNXRUNTIME_HEADERS="$onnxruntime_headers"
      -DINLAY_BENCH_LIBTENSORFLOW="$libtensorflow_package"
      -DINLAY_BENCH_LIBMXNET="$(echo "$PWD"/build/venv-mxnet/lib/python3*/site-packages/mxnet)"
      -DINLAY_BENCH_SITE_PACKAGES="$("$python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')")
  fi
  cmake --log-level=WARNING -DINLAY_BUILD_SPARSE_BENCH=OFF -DINLAY_UNITY="${INLAY_UNITY:-ON}" \
    --preset "$@" "${options[@]}" >/dev/null
}

unpack_wheel() {
  rm -rf build/wheel
  "$python" -m pip install --quiet --disable-pip-version-check --no-deps --target build/wheel build/packages/*.whl
}

# configure_aarch64 [CMAKE OPTION]...
configure_aarch64() {
  need_packages "${build_packages[@]}" g++-aarch64-linux-gnu
  need_zlib_for_arm
  heading "Configuring for aarch64"
  configure aarch64 -DZLIB_INCLUDE_DIR="$zlib_for_arm/include" -DZLIB_LIBRARY="$zlib_for_arm/lib/libz.a" "$@"
}

# compile PRESET [CMAKE OPTION]...
compile() {
  heading "Building build/$1"
  configure "$@"
  cmake --build --preset "$1"
}

compile_bench() {
  need_packages "${build_packages[@]}"
  need_python_packages "${bench_python_packages[@]}"
  need_onnxruntime_headers
  need_libtensorflow
  need_scripted_peers
  (use_python_environment mxnet && need_python_packages mxnet)
  compile release -DINLAY_BUILD_TESTS=OFF -DINLAY_BUILD_BENCH=ON
}

# run_ctest PRESET [CTEST OPTION]...
run_ctest() {
  heading "ctest ($1)"
  ctest --test-dir "build/$1" --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" --output-on-failure --no-tests=error \
    --progress --timeout 600 "${@:2}"
}

# run_pytest PRESET [PYTEST ARGUMENT]...
run_pytest() {
  heading "pytest ${*:2} ($1)"
  INLAY_BUILD=$PWD/build/$1 "$python" -m pytest -q "${@:2}"
}

# check_corpus_of HOW PRESET [CHECKER'S ARGUMENT]...
check_corpus_of() {
  if [[ ! -f $corpus_checker ]]; then
    heading "Skipping the corpus $1: there is no $corpus_checker"
    return
  fi
  heading "The corpus $1 ($2)"
  "$python" "$corpus_checker" --inlay "$(compgen -G "build/$2/bin/inlay.exe" || echo "build/$2/bin/inlay")" "${@:3}"
}

# check_corpus PRESET THREADS...
check_corpus() {
  local isa threads
  for isa in sse2 avx2 avx512; do
    if ! cpu_has "$isa"; then
      heading "Skipping the corpus under $isa, which this CPU lacks"
      continue
    fi
    for threads in "${@:2}"; do
      check_corpus_of "with --isa $isa --threads $threads" "$1" --isa "$isa" --threads "$threads"
    done
  done
}

# wine_launcher BITS
wine_launcher() { printf '%q %s' "$PWD/tools/wine.sh" "$1"; }

# check_corpus_under_wine PRESET BITS
check_corpus_under_wine() { check_corpus_of "under Wine" "$1" --launcher "$(wine_launcher "$2")"; }

# check_binaries PRESET LIBRARY
check_binaries() {
  heading "The binaries ($1)"
  "$python" tools/check_binaries.py "build/$1/$2" "build/$1/lib/libinlay_static.a"
}

cpu_has() {
  local flag flags=("$1")
  case $1 in
    avx2) flags=(avx2 fma) ;;
    avx512) flags=(avx512f avx512bw avx512dq avx512vl) ;;
  esac
  for flag in "${flags[@]}"; do
    grep -qw "$flag" /proc/cpuinfo || return
  done
}

classify_digit() {
  build/release/bin/inlay run examples/digits/digits.onnx --input examples/digits/seven.png \
    --labels examples/digits/labels.txt
}

check_demo() {
  heading "The demo"
  local output first_label
  output=$(classify_digit)
  echo "$output"
  first_label=$(grep -owFf examples/digits/labels.txt <<<"$output" | sed -n 1p) || true
  [[ $first_label == seven ]] || fail "the demo must rank seven first"
}

# on_files PATTERN... -- COMMAND...: runs the command on the matching files that git tracks, or would.
on_files() {
  local file files=() patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  while IFS= read -r -d '' file; do
    [[ ! -f $file ]] || files+=("$file")
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  ((${#files[@]})) || fail "git lists no files like ${patterns[*]}"
  "${@:2}" "${files[@]}"
}
