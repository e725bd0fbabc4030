# shellcheck shell=bash
. "$ROOT/tests/e2e/lib_builds.sh"

MATRIX=$TESTDATA/inputs/matrix

# build_c COMPILER OUTPUT [FLAG...] and build_cxx: programs of two units, with inlining.
build_c() {
    "$1" -g -O2 -Wl,--build-id "${@:3}" "$MATRIX"/ring{,_main}.c -o "$2"
}

build_cxx() {
    "$1" -g -O2 -Wl,--build-id "${@:3}" "$MATRIX"/stack{,_main}.cc -o "$2"
}

# list_indexed_addresses INDEX: every address in an executable section.
list_indexed_addresses() {
    local address size
    symdex info --json "$1" | jq -r '.sections[] | select(.executable) | "\(.address) \(.size)"' |
        while read -r address size; do
            while ((size--)); do printf '0x%x\n' $((address++)); done
        done
}
