# shellcheck shell=sh
# Sourced by a test that builds docs/examples/project as a user would, once it has gone to a scratch folder.
for tool in make cmake git; do command -v $tool || exit 77; done
export BERTH_DEVICES=cpu CFLAGS='-Wall -Wextra -Werror' CXXFLAGS='-Wall -Wextra -Werror'
# Leaves out nvcc, which would take most of the time.
mkdir "${scratch:?}/tools"
for tool in cc c++ gcc g++ cmake; do ln -s "$(command -v $tool)" "$scratch/tools"; done
PATH=$scratch/tools:/usr/bin:/bin

# enter_project FOLDER: goes to a copy whose kernel is in an included file, which only a depfile names.
enter_project() {
  cp -R "${source:?}/docs/examples/project" "$1"
  cd "$1" || exit
  mv kernels.berth included.berth
  echo 'include "included.berth";' >kernels.berth
}

# prints TEXT PROGRAM...
prints() {
  expected=$1
  shift
  for program in "$@"; do
    actual=$("$program")
    [ "$actual" = "$expected" ] || { echo "$program printed '$actual', not '$expected'" && exit 1; }
  done
}

# builds FOLDER COMMAND...: the command, given their names, builds both programs in FOLDER, and again after an edit.
builds() {
  folder=$1
  shift
  "$@" scale-c scale-cpp
  prints '10 20 30 on cpu:0' "$folder/scale-c" "$folder/scale-cpp"
  sed -i 's/\*= a/+= a/' included.berth
  "$@" scale-c
  prints '11 12 13 on cpu:0' "$folder/scale-c"
}

# finds_its_helper PROGRAM: after `builds`, it runs on a backend that only the helper may probe.
finds_its_helper() (
  mkdir "${scratch:?}/probed"
  cc -shared -fPIC "-I$source/abi/include" "$source/docs/examples/template.c" -o "$scratch/probed/template.so"
  BERTH_DEVICES=template
  export BERTH_PLUGIN_PATH="$scratch/probed"
  prints '11 12 13 on template:0' "$1"
)
