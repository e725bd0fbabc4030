# shellcheck shell=bash
# What the project's scripts share. The comment at the top of each script is its help.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

print_help() {
    sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0"
}

# usage_error MESSAGE
usage_error() {
    echo "${0##*/}: $*; see --help" >&2
    exit 2
}

print_step() {
    printf '\n== %s\n' "$*" >&2
}

# require_packages GROUP...: installs those groups of packages.txt.
require_packages() {
    "$ROOT/tools/scripts/install-packages" "$@" >&2
}

# build_preset PRESET [TARGET...]: builds in build-PRESET.
build_preset() {
    cmake -S "$ROOT" --preset "$1" --log-level=WARNING >/dev/null
    cmake --build "$ROOT/build-$1" --parallel "$(nproc)" --target "${2:-all}" "${@:3}" >&2
}

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
    print_help
    exit 0
fi
