#!/bin/sh
# install.sh BUILD: an install that has been moved still builds and runs the first program, and a kernel of the user's own.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/support/install.sh
. "$source/tests/support/install.sh"
LD_LIBRARY_PATH=$(dirname "$PKG_CONFIG_PATH")
export BERTH_DEVICES=cpu
moved/bin/berth run saxpy | grep 'ran on cpu:0'
export LD_LIBRARY_PATH

flags=$(pkg-config --cflags --libs berth)
# shellcheck disable=SC2086
cc -std=c99 -pedantic -Wall -Werror "$source/tests/programs/first.c" $flags -o first
[ "$(./first)" = "ran on cpu:0" ]

moved/bin/berth-compile "$source/docs/examples/squares.berth" -o squares.o --header squares.h
# shellcheck disable=SC2086
cc -std=c99 -pedantic -Wall -Werror -I. "$source/docs/examples/squares.c" squares.o $flags -lstdc++ -lm -o squares
./squares | grep '998001 on cpu:0'

# libberth needs only the C and C++ runtimes and exports only its API, and each plugin exports one symbol.
[ "$(readelf -d "$LD_LIBRARY_PATH/libberth.so" | grep NEEDED | grep -cvE 'lib(c|m|stdc\+\+|gcc_s)\.so|ld-linux')" = 0 ]
[ "$(nm -D --defined-only "$LD_LIBRARY_PATH/libberth.so" | grep -cvE ' T berth_| BERTH_1$')" = 0 ]
for plugin in "$LD_LIBRARY_PATH"/berth/plugins/*.so; do
  [ "$(nm -D --defined-only --format=just-symbols "$plugin")" = berth_plugin ]
done
