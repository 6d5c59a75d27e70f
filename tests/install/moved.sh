#!/bin/sh
# moved.sh BUILD: an install that has been moved to a path with a space serves pkg-config, CMake and Meson, and can be
# shipped in an application's folder.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
[ -e "$1/plugins/berth-cpu.so" ] || exit 77
# shellcheck source=tests/support/install.sh
. "$source/tests/support/install.sh"
# shellcheck source=tests/install/project.sh
. "$source/tests/install/project.sh"
prefix="$scratch/my berth"
mv moved "$prefix"
PKG_CONFIG_PATH=$prefix${PKG_CONFIG_PATH#"$scratch/moved"}
libdir=$(dirname "$PKG_CONFIG_PATH")
"$prefix/bin/berth" run saxpy | grep 'ran on cpu:0'

# needs_no_cxx_runtime FOLDER: no libstdc++, and only a libgcc_s from before GCC 10.
needs_no_cxx_runtime() {
  find "$1" -type f -exec readelf -dV {} + 2>/dev/null | grep -E 'NEEDED|Name: ' >"$scratch/needed"
  if grep -E 'libstdc|GCC_[0-9]{2}' "$scratch/needed"; then exit 1; fi
}
needs_no_cxx_runtime "$prefix"
echo 'kernel say(i64 n) over (n); reference say "say.cpp";' >say.berth
printf '#include <berth/kernel/native.hpp>\n#include <print>\nvoid say(int64_t n, berth::Range) { std::print("{}", n); }\n' >say.cpp
"$prefix/bin/berth-compile" say.berth -o say.so
needs_no_cxx_runtime say.so

# libberth needs only the C runtime and exports only its API, and each plugin exports one symbol.
[ "$(readelf -d "$libdir/libberth.so" | grep NEEDED | grep -cvE 'lib(c|m|gcc_s)\.so|ld-linux')" = 0 ]
[ "$(nm -D --defined-only "$libdir/libberth.so" | grep -cvE ' T berth_| BERTH_1$')" = 0 ]
for plugin in "$libdir"/berth/plugins/*.so; do
  [ "$(nm -D --defined-only --format=just-symbols "$plugin")" = berth_plugin ]
done

enter_project "$scratch/with cmake"
printf 'add_library(only-kernels STATIC)\nberth_add_kernels(only-kernels kernels.berth)\n' >>CMakeLists.txt
cmake -B build "-DCMAKE_PREFIX_PATH=$prefix"
cmake --build build --target codegen
[ -f build/scale-c-kernels/kernels.h ]
[ ! -e build/scale-c ]
cmake --build build --target only-kernels
builds build cmake --build build --target

# finds VERSION: find_package takes this Berth for it.
finds() {
  folder=$(mktemp -d -p "$scratch")
  printf 'cmake_minimum_required(VERSION 4.4)\nproject(p NONE)\nfind_package(Berth %s REQUIRED)\n' "$1" >"$folder/CMakeLists.txt"
  cmake -S "$folder" -B "$folder/build" "-DBerth_DIR=$libdir/cmake/Berth" >/dev/null 2>&1
}
version=$(pkg-config --modversion berth)
for request in '' "$version EXACT" '0.0...99' "0.0...$version"; do finds "$request"; done
for request in 0.0 99 "$version.1" "0.0...<$version" '98...99'; do
  if finds "$request"; then echo "Berth $version was taken for $request" && exit 1; fi
done

enter_project "$scratch/with meson"
PATH=$prefix/bin:$PATH meson setup build
builds build ninja -C build

enter_project "$scratch/with make"
(export LD_LIBRARY_PATH="$libdir" && builds . make)

# The application's folder needs nothing else.
make app
mv app "$scratch/my app"
rm -r "$prefix"
needs_no_cxx_runtime "$scratch/my app"
prints '11 12 13 on cpu:0' "$scratch/my app/scale"
finds_its_helper "$scratch/my app/scale"
