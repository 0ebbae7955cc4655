#!/usr/bin/env bash
# Builds manylinux_2_28 wheels and a source archive in dist/. Run it through ./dev wheel.
#
# usage: wheel.sh [PYTHON_VERSION...]    3.10, 3.11 and 3.12 by default; the last has the stable ABI
set -euo pipefail

readonly VENV=$PWD/build/venv
readonly TOOLCHAIN=$LAKESIFT_CACHE/wheel-toolchain-1
# Newer builds of the C++ libraries here, libcurl's included, need too new a libstdc++.
readonly CONDA_PACKAGES=(
  gxx_linux-64=14.4 sysroot_linux-64=2.28 fmt=9.1 libcurl=8.16 pugixml=1.13 re2=2022.06.01 simdjson=3
  brotli bzip2 isa-l libdeflate liblzma-devel libutf8proc lz4-c openssl=3 xxhash zlib zstd
)
# conda-forge lacks these, or has other versions than the tests ran with. Debian 12's builds ask
# little of glibc.
readonly BORROWED=$PWD/build/wheels/borrowed
readonly BORROWED_HEADERS=(CLI cctz fast_float hwy protozero)
readonly BORROWED_LIBRARIES=(cctz hwy)

say() { printf '==> %s\n' "$*" >&2; }

install_conda() {
  local prefix=$1
  shift
  [[ -f $prefix/complete ]] && return
  say "Installing from conda-forge: $*"
  rm -rf "$prefix"
  # The licences are in the unpacked packages, so those are kept beside it.
  CONDA_PKGS_DIRS=$LAKESIFT_CACHE/conda-packages micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "$@" >/dev/null
  touch "$prefix/complete"
}

borrow_from_debian() {
  local name libraries=/usr/lib/x86_64-linux-gnu
  mkdir -p "$BORROWED"/{include,lib/pkgconfig}
  for name in "${BORROWED_HEADERS[@]}"; do cp -a "/usr/include/$name" "$BORROWED/include"; done
  for name in "${BORROWED_LIBRARIES[@]}"; do cp -a "$libraries/lib$name".so* "$BORROWED/lib"; done
  sed -E "s|/usr\b|$BORROWED|; s|/x86_64-linux-gnu||" "$libraries/pkgconfig/libhwy.pc" \
    >"$BORROWED/lib/pkgconfig/libhwy.pc"
}

# Debian's have every change up to 2037 written out, which this cctz needs.
gather_time_zones() {
  rm -rf build/wheels/zoneinfo
  mkdir -p build/wheels/zoneinfo
  (cd /usr/share/zoneinfo && cp -rL [A-Z]* "$OLDPWD/build/wheels/zoneinfo")
}

build_wheel() {
  local version=$1 python=$LAKESIFT_CACHE/python-$1 settings=()
  install_conda "$python" "python=$version" pip
  "$python/bin/python" -m pip install -q --root-user-action=ignore scikit-build-core nanobind
  [[ $version != 3.12 ]] || settings=(-Cwheel.py-api=cp312)
  say "Building the wheel for Python $version"
  rm -rf build/wheels/{plain,repaired}
  # All versions share one folder, so the library is compiled once.
  PATH=$VENV/bin:$PATH CXX=$TOOLCHAIN/bin/x86_64-conda-linux-gnu-g++ \
    PKG_CONFIG_LIBDIR=$TOOLCHAIN/lib/pkgconfig:$BORROWED/lib/pkgconfig \
    LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL -Wl,-rpath-link,$TOOLCHAIN/lib" \
    CMAKE_PREFIX_PATH=$TOOLCHAIN:$BORROWED CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
    "$python/bin/python" -m pip wheel -q . --no-deps --no-build-isolation -w build/wheels/plain \
    "${settings[@]}" -Cbuild-dir=build/manylinux \
    -Ccmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -Ccmake.define.CMAKE_CXX_SCAN_FOR_MODULES=OFF \
    -Ccmake.define.CMAKE_IGNORE_PREFIX_PATH="/usr;/usr/local;/;$python" \
    -Ccmake.define.LAKESIFT_ZONEINFO="$PWD/build/wheels/zoneinfo"

  say "Adding the libraries that it needs, and their licences"
  PATH=$VENV/bin:$PATH AUDITWHEEL_LD_LIBRARY_PATH=$TOOLCHAIN/lib:$BORROWED/lib \
    auditwheel repair --plat manylinux_2_28_x86_64 --only-plat -w build/wheels/repaired \
    build/wheels/plain/*.whl 2>build/wheels/auditwheel.log ||
    { cat build/wheels/auditwheel.log >&2 && exit 1; }
  "$VENV/bin/python" tools/add_notices.py build/wheels/repaired/*.whl "$TOOLCHAIN" dist
}

if ! command -v micromamba >/dev/null; then
  say "The wheels' compiler comes from conda-forge, so install micromamba; or use pip install ."
  exit 1
fi
(($#)) || set -- 3.10 3.11 3.12
install_conda "$TOOLCHAIN" "${CONDA_PACKAGES[@]}"
borrow_from_debian
gather_time_zones
rm -f dist/lakesift-*
for version in "$@"; do build_wheel "$version"; done
"$VENV/bin/python" -m build -q --sdist --no-isolation --outdir dist
ls dist/lakesift-*
