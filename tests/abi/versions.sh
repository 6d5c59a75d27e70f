#!/bin/sh
# versions.sh BUILD: today's host runs a plugin and a program that were built from the frozen headers, or from those of a
# later minor version. It refuses a plugin of another major version.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
berth=$build/tools/command/berth
[ -e "$build/host/api/berth/plugins/berth-cpu.so" ] || exit 77 # It has the images that the template runs.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
frozen=$source/tests/abi/1.0/include
export BERTH_DEVICES=template BERTH_CACHE_DIR=off

# from_headers FOLDER SCRIPT: builds the template and the first program from the frozen headers, as that sed script edits them.
from_headers() {
  mkdir -p "$1/plugins"
  cp -R "$frozen" "$1/include"
  find "$1/include" -name '*.h' -exec sed -i -E "$2" {} +
  cc -std=c99 -shared -fPIC "-I$1/include" "$source/docs/examples/template.c" -o "$1/plugins/template.so"
  cc -std=c99 "-I$1/include" "$source/tests/programs/first.c" "-L$build/host/api" "-Wl,-rpath,$build/host/api" -lberth -o "$1/first"
  export BERTH_PLUGIN_PATH="$scratch/$1/plugins"
}

works() {
  for isolate in 0 1; do [ "$(BERTH_ISOLATE=$isolate "$1/first")" = "ran on template:0" ]; done
  "$berth" conform "$1/plugins/template.so" --rule process >report || { cat report && false; }
  grep "ABI $2" report
}

from_headers same ''
works same 1.0

# Each struct that starts with struct_size gets more fields.
from_headers later 's/(define BERTH_ABI_MINOR) 0/\1 999/; /^  uint32_t struct_size;/,/^\}/ s/^\}/  uint64_t later[9];\n}/'
[ "$(grep -rh -B1 '^} berth_\(plugin_entry\|backend\|device_info\|options\|outcome\);' later/include | grep -c later)" = 5 ]
works later 1.999

from_headers other 's/(define BERTH_ABI_MAJOR) 1/\1 2/'
"$berth" devices | grep -E 'built for plugin ABI 2\.0, and this Berth has ABI 1\.[0-9]+'
other/first | grep '^error: '

# abidiff sees neither macros nor the enumerators of nameless enums.
{
  printf '#include <berth/berth.h>\n#include <berth/plugin.h>\n#include <stdio.h>\nint main(void) {\n'
  grep -rhoE '\bBERTH_[A-Z0-9_]+( = | [0-9U])' "$frozen" | cut -d ' ' -f 1 | grep -v ABI_MINOR |
    sed 's/.*/printf("& %lld\\n", (long long)&);/'
  grep -rhoE 'define BERTH_[A-Z_]+ "' "$frozen" | cut -d ' ' -f 2 | sed 's/.*/puts(&);/'
  echo '}'
} >constants.c
cc "-I$frozen" constants.c -o frozen-constants
cc "-I$source/abi/include" "-I$source/host/include" constants.c -o constants
./frozen-constants >frozen-values
grep 'BERTH_ERROR_ABSENT 3' frozen-values
./constants | diff frozen-values -
