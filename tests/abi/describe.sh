#!/bin/sh
# describe.sh OUTPUT: writes libberth's functions, and every type that they reach, in libabigail's form.
# That takes debug information, which a release build lacks. So the files that define the API are compiled once more, and
# linked with the library's version script but without the rest of it.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=$(realpath "$1")
cd "$(dirname "$0")/../.."
for file in host/api/*.cpp; do
  $(command -v ccache) g++ -std=c++23 -g -fPIC -Iabi/include -Ihost -Ihost/include '-DBERTH_VERSION=""' \
    "-ffile-prefix-map=$PWD=." -c "$file" -o "$scratch/$(basename "$file").o"
done
g++ -shared -Wl,--version-script=host/api/libberth.map "$scratch"/*.o -o "$scratch/libberth.so"
abidw --exported-interfaces-only --headers-dir abi/include --headers-dir host/include --drop-private-types \
  --drop-undefined-syms --no-elf-needed --no-corpus-path --no-comp-dir-path --no-show-locs --no-parameter-names \
  --type-id-style hash --out-file "$output" "$scratch/libberth.so"
