#!/usr/bin/env bash
# Builds and tests the CUDA back end in build/cuda. Run it as ./dev cuda, which sets up what it needs.
#
#   ./dev cuda [PYTEST ARGUMENTS]   build, lint and test: in the emulator, and on a GPU if there is one
#   ./dev cuda bundle               put the test-and-benchmark program and its libraries in a folder
set -euo pipefail
cd "$(dirname "$0")/.."

readonly BUILD=build/cuda VENV=build/venv NO_DEVICE=3 MOST_BUNDLE_MB=30
readonly CHECK=$BUILD/lakesift-cuda-check

say() { printf '==> %s\n' "$*" >&2; }

# With the options of build/dev, so that the compiler cache has all but the CUDA sources. A kernel
# that spills registers fails this build.
build() {
  if ! command -v "${CUDACXX:-nvcc}" >/dev/null; then
    say "nvcc is not on PATH; install the CUDA 13 toolkit"
    exit 1
  fi
  [[ -f $BUILD/build.ninja ]] ||
    cmake --preset dev -B $BUILD -DLAKESIFT_CUDA=ON -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache >/dev/null
  say "Building with nvcc"
  cmake --build $BUILD --parallel "$(nproc)" --target "$@"
}

test_on() {
  local device=$1
  shift
  say "Testing on $device"
  $CHECK test "$device"
  # So few rows only show that the benchmark runs.
  $CHECK bench "$device" 5000 >/dev/null
  LAKESIFT_DEVICE=$device $VENV/bin/pytest -q -o "pythonpath=$BUILD/python tests/python bench" \
    tests/cuda "$@"
}

run_tests() {
  build lakesift_cuda_check _core
  $VENV/bin/python tools/tidy.py $BUILD "$LAKESIFT_CACHE/tidy"
  test_on cuda-emulator "$@"
  bundle
  local gpu status=0
  gpu=$($CHECK probe cuda 2>&1) || status=$?
  if ((status == NO_DEVICE)); then
    say "Passed in the emulator. Nothing ran on a GPU (${gpu#*: })"
  elif ((status == 0)); then
    test_on cuda "$@"
    say "Passed in the emulator and on $gpu"
  else
    say "$gpu"
    exit 1
  fi
}

# The C and C++ libraries stay the other machine's, since its NVIDIA driver loads into the same process.
bundle() {
  local folder=$BUILD/bundle
  build lakesift_cuda_check
  rm -rf $folder
  mkdir -p $folder/lib
  strip -o $folder/lakesift-cuda-check $CHECK
  ldd $CHECK | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so/ { print $3 }' |
    xargs cp -t $folder/lib
  local megabytes
  megabytes=$(du -s --apparent-size --block-size=1MB $folder | cut -f1)
  if ((megabytes >= MOST_BUNDLE_MB)); then
    say "The bundle has grown to $megabytes MB; it is to stay under $MOST_BUNDLE_MB"
    exit 1
  fi
  say "Copy $folder ($megabytes MB) to the GPU machine, and run lakesift-cuda-check in it"
}

if [[ ${1:-} == bundle ]]; then bundle; else run_tests "$@"; fi
