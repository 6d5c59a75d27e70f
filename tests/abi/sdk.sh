#!/bin/sh
# sdk.sh BUILD: the example backends, copied out of the tree, build against a moved install and nothing else, and work there.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
[ -e "$1/docs/examples/berth-opengl.so" ] && [ -e "$1/plugins/berth-vulkan.so" ] || exit 77
# shellcheck source=tests/support/install.sh
. "$source/tests/support/install.sh"
cp -R "$source/docs/examples/opengl" "$source/docs/examples/template.c" .
plugins=$(pkg-config --variable=plugindir berth-plugin)

# shellcheck disable=SC2046
cc -std=c99 -pedantic -Wall -Wextra -Werror -shared -fPIC template.c $(pkg-config --cflags --libs berth-plugin) -o "$plugins/mine.so"
moved/bin/berth conform "$plugins/mine.so" --rule file,launch

meson setup opengl-build opengl -Dwerror=true -Doptimization=0
meson install -C opengl-build
moved/bin/berth conform "$plugins/berth-opengl.so" --rule file | grep 'file.exports  *passed'
moved/bin/berth devices | grep '^opengl:0 ' || { [ ! -d /usr/share/glvnd/egl_vendor.d ] && exit 77; }
for isolate in 0 1; do BERTH_ISOLATE=$isolate moved/bin/berth run conv3x3 --devices opengl | grep 'ran on opengl:0'; done
