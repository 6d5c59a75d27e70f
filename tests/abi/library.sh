#!/bin/sh
# library.sh LIBBERTH: the library has changed since the frozen description only in ways that no built program can notice.
set -eu
command -v abidiff || exit 77
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$here/describe.sh" "$scratch/today.abi"

# The real library exports what was described, which is what the headers declare, each under a version.
nm -D --defined-only --format=just-symbols "$1" | grep -vx 'BERTH_[0-9.]*' | sort >"$scratch/exported"
sed -n "s/.*<elf-symbol name='\([^']*\)' version='\([^']*\)'.*/\1@@\2/p" "$scratch/today.abi" | sort | diff "$scratch/exported" -
grep -rhE '^BERTH_API' "$here/../../host/include" | sed -E 's/\(.*//; s/.*[ *]//' | sort >"$scratch/declared"
sed 's/@@.*//' "$scratch/exported" | sort | diff "$scratch/declared" -

# breaks BASELINE: abidiff's report, less the structs that have only gained fields. Its own suppression for those, in
# version 2.2, also hides a field that has moved.
breaks() {
  status=0
  abidiff --no-added-syms --leaf-changes-only "$1" "$scratch/today.abi" >"$scratch/report" || status=$?
  [ $((status & 3)) = 0 ] || echo "abidiff failed with status $status"
  grep -vE "^$|summary: |^'struct .*' changed:$|^  type size |^  [0-9]+ data member insertions?:$|^    '.*', at offset " "$scratch/report"
}
if breaks "$here/1.0/libberth.abi" | grep .; then
  cat "$scratch/report"
  exit 1
fi

# The comparison does see a field that has moved.
sed "/<class-decl name='berth_options'/,/<\/class-decl>/ s/layout-offset-in-bits='32'/layout-offset-in-bits='48'/" \
  "$here/1.0/libberth.abi" >"$scratch/moved.abi"
breaks "$scratch/moved.abi" | grep "probe_timeout_ms' offset changed"
