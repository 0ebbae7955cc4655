#!/usr/bin/env bash
# Builds the vector kernels' tests for aarch64, and runs them in qemu. Run it as ./dev aarch64.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly BUILD=build/aarch64 GTEST=/usr/src/googletest/googletest

# Highway's library is unpacked here and not installed, which leaves the system's architectures alone.
if [[ ! -d $BUILD/root ]]; then
  mkdir -p $BUILD/apt/lists/partial
  apt=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$PWD/$BUILD/apt"
    -o Dir::State::Lists="$PWD/$BUILD/apt/lists" -o Dir::State::Status=/dev/null
    -o APT::Sandbox::User="$(id -un)")
  apt-get "${apt[@]}" update
  (cd $BUILD && apt-get "${apt[@]}" download libhwy1 libhwy-dev)
  for package in "$BUILD"/*.deb; do dpkg-deb -x "$package" $BUILD/root; done
fi
libraries=$PWD/$BUILD/root/usr/lib/aarch64-linux-gnu

compile=(ccache aarch64-linux-gnu-g++ -std=c++20 -Iinclude -Isrc -isystem "$BUILD/root/usr/include"
  -isystem "$GTEST/include" -DFMT_HEADER_ONLY -c)
objects=()
for source in src/simd/*.cc tests/simd/*.cc src/column/bitmap.cc "$GTEST"/src/gtest{-all,_main}.cc \
  src/base/{arena,buffer,byte_reader,fail,memory_budget,system,text}.cc; do
  objects+=("$BUILD/$(basename "$source").o")
  [[ $source == src/simd/* ]] && flags=(-O3 -Wall -Wextra -Werror) || flags=("-I$GTEST")
  "${compile[@]}" "${flags[@]}" "$source" -o "${objects[-1]}"
done
aarch64-linux-gnu-g++ "${objects[@]}" -L"$libraries" -lhwy -o $BUILD/kernels_test
qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$libraries" $BUILD/kernels_test
