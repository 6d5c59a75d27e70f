#!/bin/sh
# subproject.sh: a Meson project with settings unlike Berth's own fetches it from a git URL, and builds only what it needs.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# shellcheck source=tests/install/project.sh
. "$source/tests/install/project.sh"

# A repository of the sources as they are now, committed or not.
git init --quiet --bare berth.git
git --git-dir=berth.git "--work-tree=$source" add --all
git --git-dir=berth.git "--work-tree=$source" -c user.name=test -c user.email= commit --quiet --no-gpg-sign -m Sources

enter_project 'my project'
sed -i "s|^url = .*|url = file://$scratch/berth.git|" subprojects/berth.wrap
unset CFLAGS CXXFLAGS
meson setup build --force-fallback-for=berth "--prefix=$scratch/installed" --libdir=lib/two-deep \
  -Dbuildtype=plain -Dcpp_std=c++17 -Ddefault_library=static -Db_staticpic=false \
  -Dberth:cuda=disabled -Dberth:opencl=disabled -Dberth:vulkan=disabled
if meson introspect build --targets | grep -oE 'berth/(tests|docs|tools/(bench|command|conform))/[^"]*'; then exit 1; fi

# Only the programs are asked for, and they find the plugin and the helper that were built with them.
builds build ninja -C build
finds_its_helper build/scale-c

meson install -C build --quiet
rm -r build
export LD_LIBRARY_PATH="$scratch/installed/lib/two-deep"
prints '11 12 13 on cpu:0' "$scratch/installed/bin/scale-cpp"

# What it installed is a whole Berth, here with a libdir such as Debian's.
export PKG_CONFIG_PATH="$LD_LIBRARY_PATH/pkgconfig"
make scale-c
prints '11 12 13 on cpu:0' ./scale-c
