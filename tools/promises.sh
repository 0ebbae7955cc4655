#!/usr/bin/env bash
# Runs the last release's Python tests, C++ examples and stored splits against today's code. Run it
# through ./dev promises, whose arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly RELEASE=60eb09e ROOT=$PWD FOLDER=$PWD/build/promises

rm -rf "$FOLDER"
mkdir -p "$FOLDER/source"
git archive $RELEASE README.md bench docs examples pyproject.toml tests | tar -x -C "$FOLDER/source"
# A private module has gone, and the tests that use it are among the exceptions.
sed -i '/lakesift._arrow_filters/d' "$FOLDER/source/tests/python/test_duckdb.py"
# A corrected fault: a column that its first file requires may be null in a table's later files.
oracle=$FOLDER/source/tests/python/oracle.py
sed -i -E 's/assert (got.schema) == (expected.schema)/assert allowing_nulls(\1) == allowing_nulls(\2)/' "$oracle"
sed -n '/^def allowing_nulls/,/^    return/p' tests/python/oracle.py >>"$oracle"

# The examples are built as a user would, against the installed package.
cmake --install build/dev --prefix "$FOLDER/installed" >/dev/null
cat >"$FOLDER/source/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.25)
project(promises CXX)
find_package(lakesift REQUIRED)
add_subdirectory(examples)
END
cmake -S "$FOLDER/source" -B "$FOLDER/build" -G Ninja -DCMAKE_PREFIX_PATH="$FOLDER/installed" >/dev/null
cmake --build "$FOLDER/build" --parallel "$(nproc)"
ln -s "$ROOT/build/dev/lakesift" "$ROOT/build/dev/tests" "$FOLDER/build"
# Its tests look for pypaimon's environment in their own checkout.
ln -s "$ROOT/build" "$FOLDER/source/build"

mapfile -t exceptions < <(sed -E '/^(#|$)/d; s|^|--deselect=tests/python/|' tools/promises_exceptions.txt)
cd "$FOLDER/source"
# The release made warnings errors, and a new warning breaks nothing.
LAKESIFT_BUILD=$FOLDER/build "$ROOT/build/venv/bin/pytest" -q -W ignore::lakesift.ScanWarning \
  "${exceptions[@]}" "$@"
