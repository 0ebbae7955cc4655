#!/usr/bin/env bash
# Builds with Clang's sanitizers, and tests or fuzzes. Run it through ./dev, which sets up what it needs.
#
#   ./dev sanitize [address|thread] [PYTEST ARGUMENTS]   by default, both
#   ./dev fuzz [SECONDS] [TARGET...]                     by default, every target for 300 seconds
set -euo pipefail
cd "$(dirname "$0")/.."

readonly VENV=build/venv

say() { printf '==> %s\n' "$*" >&2; }

# Clang 14's shared TSan crashes when it is preloaded, and GCC's takes the same calls.
runtime_of() {
  if [[ $1 == thread ]]; then
    g++ -print-file-name=libtsan.so
  else
    clang++ -print-file-name="libclang_rt.asan-$(uname -m).so"
  fi
}

# Warnings are errors here too, which is what keeps the code clean under Clang.
build() {
  local kind=$1 options=(-DLAKESIFT_SANITIZE=thread)
  shift
  [[ $kind == thread ]] || options=(-DLAKESIFT_SANITIZE=address,undefined -DLAKESIFT_FUZZ=ON)
  # Python needs the runtime as a shared library, and the programs that it starts inherit that one.
  local linking
  linking="-shared-libsan -Wl,-rpath,$(clang++ -print-runtime-dir)"
  [[ $kind == address ]] ||
    linking="-fno-sanitize-link-runtime $(g++ -print-file-name=libtsan_preinit.o) $(runtime_of thread)"
  options+=("-DCMAKE_EXE_LINKER_FLAGS=$linking")
  [[ -f build/$kind/build.ninja ]] ||
    cmake --preset dev -B "build/$kind" -DCMAKE_CXX_COMPILER=clang++ \
      -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only" "${options[@]}" >/dev/null
  say "Building build/$kind"
  cmake --build "build/$kind" --parallel "$(nproc)" ${1:+--target "$@"}
}

run_tests() {
  local kind=$1 runtime
  shift
  build "$kind"
  ctest --test-dir "build/$kind" --output-on-failure
  runtime=$(runtime_of "$kind")
  # Some examples import Polars in a process of their own, and a shell crashes with TSan preloaded.
  [[ $kind == address ]] ||
    set -- --ignore tests/python/test_examples.py --ignore tests/python/test_docs.py \
      -k "not (in_bash or credential_process or identity_of_azure or (botocore_reads and (continued or process)))" "$@"

  # Python leaks by design, and the peers are not instrumented, so races inside them mean nothing.
  # The deadlock detector overflows on the locks that pyarrow takes before a fork.
  LD_PRELOAD=$runtime ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
    TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1:die_after_fork=0:detect_deadlocks=0 \
    LAKESIFT_SANITIZED=$kind LAKESIFT_BUILD=$PWD/build/$kind PYTHONPATH=$PWD/build/$kind/python \
    $VENV/bin/python -m pytest -q --capture=sys --ignore tests/python/test_ray.py \
    --ignore tests/python/test_spark.py "$@"
}

fuzz_one() {
  local folder=build/fuzz/$2
  # With so many edges, the entropic schedule takes two thirds of the time.
  if build/address/tests/fuzz/lakesift_fuzz "--$2" "$folder" -max_total_time="$1" -timeout=20 \
    -entropic=0 -rss_limit_mb=4096 -artifact_prefix="$folder-" >"$folder.log" 2>&1; then
    echo "$2: $(tail -1 "$folder.log")"
  else
    echo "$2: FAILED, see $folder.log"
    return 1
  fi
}

fuzz() {
  local seconds=${1:-300}
  shift || true
  build address lakesift_fuzz
  PYTHONPATH=bench $VENV/bin/python tests/python/fuzz_seeds.py build/fuzz
  (($#)) || set -- build/fuzz/*/
  export -f fuzz_one
  basename -a "$@" | xargs -P "$(nproc)" -n 1 bash -c 'fuzz_one "$@"' - "$seconds"
}

command=$1
shift
if [[ $command == fuzz ]]; then
  fuzz "$@"
elif [[ ${1:-} == address || ${1:-} == thread ]]; then
  run_tests "$@"
else
  run_tests address "$@"
  run_tests thread "$@"
fi
