#!/bin/sh
# headers.sh COMPILER...: each public header compiles alone, and the layouts hold, under each standard of C and C++ that
# they promise. It uses the first of the compilers that is installed.
set -eu
cd "$(dirname "$0")/../.."
for compiler in "$@" ""; do command -v "$compiler" && break; done
[ -n "$compiler" ] || exit 77

compile() { "$compiler" -fsyntax-only -pedantic -Wall -Wextra -Werror -Iabi/include -Ihost/include "$@"; }
for standard in c99 c23 c++11 c++23; do
  compile -x "${standard%??}" "-std=$standard" tests/abi/layout.c
done
find abi/include host/include -name '*.h' | while read -r header; do
  echo "#include <${header#*/include/}>
typedef int not_empty;" | compile -x c -std=c99 -
done
echo '#include <berth/plugin.hpp>' | compile -x c++ -std=c++23 -
