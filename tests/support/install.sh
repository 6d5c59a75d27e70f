# shellcheck shell=sh
# Sourced by a test whose first argument is a build: installs that, moves the install to moved/ in a scratch folder, and
# goes to that folder.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
DESTDIR=$scratch/staged meson install -C "$1" --no-rebuild --quiet
mv "$(dirname "$(dirname "$(find "$scratch/staged" -name berth-compile)")")" "$scratch/moved"
cd "$scratch" || exit
PKG_CONFIG_PATH=$(dirname "$(find "$scratch/moved" -name berth.pc)")
export PKG_CONFIG_PATH
