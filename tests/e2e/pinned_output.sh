#!/bin/bash
# The converter's bytes for fixed inputs. The cache trusts CONVERTER_VERSION, so other bytes need
# another version: raise it, then run this with RECORD=1 to add that version's hashes.
. "$(dirname "$0")/lib.sh"

PINNED=$TESTDATA/pinned

hash_indexes() {
    local input detail
    for input in gcc-c gcc-cxx-dwarf4 gcc-lto clang-cxx clang-icf clang-split riscv-module macho-dwarf; do
        for detail in full lines functions; do
            symdex convert -q --force --detail="$detail" "$PINNED/$input" -o "$input.$detail"
            sha256sum "$input.$detail"
        done
    done
}

test_the_bytes_are_those_recorded_for_the_converter_version() {
    local version recorded
    version=$(grep -rhoP 'CONVERTER_VERSION = \K[0-9]+' "$ROOT/convert")
    recorded=$PINNED/converter-$version.sha256
    hash_indexes >actual.sha256
    [[ -z ${RECORD:-} || -e $recorded ]] || { rm -f "$PINNED"/converter-*.sha256 && cp actual.sha256 "$recorded"; }
    assert_same_files actual.sha256 "$recorded"
}

run_tests "$@"
