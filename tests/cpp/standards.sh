#!/bin/sh
# standards.sh FOLDER COMPILER...: the C++ headers compile alone and under each standard, and refuse what they promise
# to. FOLDER has typed.h. It uses the first of the compilers that is installed.
set -eu
generated=$1
shift
cd "$(dirname "$0")/../.."
for compiler in "$@" ""; do command -v "$compiler" && break; done
[ -n "$compiler" ] || exit 77

compile() {
  LC_ALL=C "$compiler" -fsyntax-only -pedantic -Wall -Wextra -Werror -Iabi/include -Ihost/include \
    -Itools/compile/include "-I$generated" "$@"
}
source=tests/cpp/standards.cpp
compile -std=c++17 -Wconversion -Wsign-conversion -Wshadow "$source"
compile -std=c++20 "$source"
compile -std=c++26 "$source"
compile -std=c++23 -fno-exceptions -fno-rtti "$source"
echo '#include "typed.h"' | compile -std=c++11 -x c++ -
for header in host/include/berth/cpp/*.hpp; do
  echo "#include <${header#*/include/}>" | compile -std=c++17 -x c++ -
done

errors=$(compile -std=c++17 -DREFUSED "$source" 2>&1 || true)
grep -n '^  [^ ].*; *// ' "$source" | while IFS= read -r line; do
  # The compiler quotes the line too, with its comment, so only the lines that say "error" count.
  echo "$errors" | grep -qF "$source:${line%%:*}:" && echo "$errors" | grep 'error: ' | grep -qF "${line##*// }" && continue
  echo "not refused: $line"
  exit 1
done
