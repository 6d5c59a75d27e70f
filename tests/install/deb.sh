#!/bin/sh
# deb.sh BUILD: the Debian packages depend on what they should, and serve a user's project once unpacked in a scratch root.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
command -v dpkg-shlibdeps && [ -e "$1/plugins/berth-cpu.so" ] || exit 77
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$source/tools/scripts/deb" "$1" packages
# shellcheck source=tests/install/project.sh
. "$source/tests/install/project.sh"

# needs PACKAGE: what apt would install with it, besides the C runtime.
needs() {
  dpkg-deb --field "packages/$1"_*.deb Depends Recommends | sed 's/^[A-Za-z]*: //; s/,/\n/g' | awk 'NF { print $1 }' |
    grep -vxE 'libc6|libgcc-s1' | sort -u | xargs
}
while read -r package expected; do
  case $package in berth-plugin-*) [ -e "$1/plugins/berth-${package##*-}.so" ] || continue ;; esac
  [ "$(needs "$package")" = "$expected" ] || { echo "$package needs '$(needs "$package")', not '$expected'" && exit 1; }
done <<END
libberth0 berth-plugin-cpu
libberth-dev binutils g++ glslc libberth0 pkg-config
berth libberth0
berth-plugin-cpu libberth0
berth-plugin-cuda libberth0
berth-plugin-opencl libberth0 ocl-icd-libopencl1
berth-plugin-vulkan libberth0 libvulkan1
END
dpkg-deb --field packages/libberth0_*.deb Depends | grep 'libc6 (>= '

unpack() { for package in "$@"; do dpkg-deb --extract "packages/$package"_*.deb root; done; }
unpack libberth0 berth
BERTH_DEVICES='' root/usr/bin/berth run saxpy | grep 'ran on reference:0'
unpack berth-plugin-cpu libberth-dev
root/usr/bin/berth conform "$(find root -name berth-cpu.so)" --rule file,launch

enter_project project
cmake -B build -G Ninja "-DCMAKE_PREFIX_PATH=$scratch/root/usr"
builds build ninja -C build

# A file that no pattern names is an error, rather than left out.
mkdir "$scratch/stray" && cd "$scratch/stray"
touch berth-compile
echo "project('stray')
install_data('berth-compile', 'meson.build', install_dir: 'bin')" >meson.build
meson setup build
if "$source/tools/scripts/deb" build 2>errors; then exit 1; fi
grep 'bin/meson.build belongs to no package' errors
