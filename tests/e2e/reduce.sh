#!/bin/bash
# `symdex convert INDEX`, and source paths inside names.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

setup_file() {
    mkdir 'private (x86)' && cp "$TESTDATA/unnamed_types.cc" 'private (x86)'
    local source=$PWD/'private (x86)/unnamed_types.cc'
    clang++-22 -g -O2 -Wl,--build-id "$source" -o clang_full
    clang++-22 -g1 -O2 -Wl,--build-id "$source" -o clang_minimal
    g++ -g -O2 -Wl,--build-id=none "$TESTDATA/unnamed_types.cc" -o gcc_full
    build_app object.o -c
    build_macho arm64 macho
    dirname "$source" >source_directory
}

# describe_index INDEX: its dump, and every kind of lookup at the addresses of its code.
describe_index() {
    cp "$1" described
    symdex dump described
    symdex symbols described
    symdex info --json described | jq 'del(.size, .tables)'
    for start in 0 0x1000 0x100000200; do
        seq $((start)) $((start + 0x280)) | xargs printf '0x%x\n'
    done >addresses
    for option in --no-demangle --short-names --relative-paths --nearest-line; do
        symdex lookup --json "$option" described <addresses
    done
}

test_reducing_an_index_equals_converting_its_binary() {
    local binary detail map
    for binary in clang_full clang_minimal gcc_full object.o macho; do
        symdex convert -q "$binary" -o full --force
        for detail in full lines functions; do
            for map in /absent=/unused "$(<source_directory)=/src"; do
                symdex convert -qf "$binary" --detail="$detail" --prefix-map "$map" -o direct
                symdex convert -qf full --detail="$detail" --prefix-map "$map" -o reduced
                symdex verify reduced
                cmp -s reduced direct && continue
                describe_index direct >expected
                describe_index reduced >actual
                assert_same_files actual expected
            done
        done
    done
}

test_names_and_sections_hold_no_build_path() {
    local binary input option
    for binary in clang_full clang_minimal; do
        symdex convert "$binary"
        assert_contains "$(describe_index "$binary.symdex")" '(lambda at /'
        for input in "$binary" "$binary.symdex"; do
            for option in --detail=functions "--prefix-map=$(<source_directory)=/src"; do
                symdex convert -f "$input" "$option" -o shipped
                describe_index shipped >description
                assert_lacks "$(<description)" private
            done
            assert_contains "$(<description)" '(unnamed union at /src/unnamed_types.cc:11:1)'
            assert_contains "$(<description)" '.state./src/unnamed_types.cc'
        done
    done
    symdex convert clang_minimal --detail=functions
    assert_contains "$(symdex dump clang_minimal.symdex)" 'measure<(unnamed enum)>'
}

test_a_higher_detail_or_a_damaged_index_is_rejected() {
    symdex convert clang_full --detail=lines -o lines
    run 1 symdex convert lines --detail=full -o output
    assert_contains "$err" 'lines has detail lines, so it cannot give --detail=full'
    flip_bit lines $(($(stat -c %s lines) / 2))
    run 1 symdex convert lines --detail=functions -o output
    assert_contains "$err" damaged
    refute test -e output
}

test_an_index_of_the_first_release_is_reduced() {
    symdex convert "$TESTDATA/golden/area.symdex" --detail=lines -o lines
    assert_equal "$(lookup_frames lines 0x201171)" 'square area.c:3 < area area.c:8'
    symdex convert lines --detail=functions -o functions
    assert_equal "$(lookup_frames functions 0x201171)" 'square < area'
}

run_tests "$@"
