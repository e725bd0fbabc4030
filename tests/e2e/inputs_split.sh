#!/bin/bash
# Split DWARF: a .dwo for each unit, or one .dwp package.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

TOOLCHAINS=({gcc,clang-22}\ -gdwarf-{4,5})
# llvm-dwp never finishes on gcc's DWARF 5, and GNU dwp does not know that version.
DWP_COMPILERS=('gcc -gdwarf-4' clang-22\ -gdwarf-{4,5})

# build_app COMPILER...: makes tree/bin/app from objects in tree/obj. Sets $address to the start of `outer`.
build_app() {
    rm -rf tree moved
    mkdir -p tree/obj tree/bin
    for name in first_unit chain; do
        (cd tree && "$@" -O2 -gsplit-dwarf -ffunction-sections -c "$INPUTS/$name.c" -o obj/$name.o)
    done
    "$1" tree/obj/{first_unit,chain}.o -o tree/bin/app
    rm tree/obj/*.o
    address=$(get_symbol_address tree/bin/app outer)
}

# build_dwp OUTPUT [PACKAGER]: in the reverse of the order of the skeletons.
build_dwp() {
    "${2:-llvm-dwp-22}" tree/obj/{chain,first_unit}.dwo -o "$1"
    rm tree/obj/*.dwo
}

assert_inline_chain() {
    assert_converts "$@" -o found.symdex
    assert_frames found.symdex "$address" "$CHAIN"
}

# assert_lines_only PART_OF_THE_ERROR
assert_lines_only() {
    assert_rejected tree/bin/app
    assert_contains "$err" "$1"
    run 0 symdex convert --allow-incomplete tree/bin/app -o partial.symdex
    assert_frames partial.symdex "$address" 'outer chain.c:3'
}

test_a_package_gives_the_same_index_as_its_dwo_files() {
    for toolchain in "${DWP_COMPILERS[@]}"; do
        build_app $toolchain
        assert_inline_chain tree/bin/app
        mv found.symdex loose.symdex
        build_dwp tree/bin/app.dwp
        assert_inline_chain tree/bin/app
        assert cmp found.symdex loose.symdex
    done
}

test_a_package_from_gnu_dwp_is_read() {
    build_app gcc -gdwarf-4
    build_dwp tree/bin/app.dwp dwp
    assert_inline_chain tree/bin/app
}

test_compressed_dwo_files_and_packages_are_read() {
    for toolchain in "${DWP_COMPILERS[@]}"; do
        build_app $toolchain -gz=zlib
        assert_inline_chain tree/bin/app
        build_dwp tree/bin/app.dwp
        llvm-objcopy-22 --compress-debug-sections=zstd tree/bin/app.dwp
        assert_inline_chain tree/bin/app
    done
}

test_split_dwarf64_is_read() {
    for toolchain in "${TOOLCHAINS[@]}"; do
        build_app $toolchain -gdwarf64
        assert_inline_chain tree/bin/app
    done
}

test_type_units_in_split_dwarf_are_skipped() {
    for toolchain in {g++,clang++-22}\ -gdwarf-{4,5}; do
        $toolchain -O2 -gsplit-dwarf -fdebug-types-section -c "$INPUTS"/matrix/*.cc
        g++ stack.o stack_main.o -o app
        assert_converts_like_llvm app
    done
}

test_inline_frames_that_the_skeleton_repeats_are_not_doubled() {
    build_app clang-22 -g -fsplit-dwarf-inlining
    assert_inline_chain tree/bin/app
}

test_split_and_whole_units_mix() {
    gcc -g -O2 -gsplit-dwarf -c "$INPUTS/matrix/ring.c"
    clang-22 -g -O2 "$INPUTS/matrix/ring_main.c" ring.o -o app
    assert_converts_like_llvm app
}

test_dwo_files_are_found_after_the_tree_has_moved() {
    build_app gcc -g
    mv tree moved
    assert_inline_chain moved/bin/app
    mv moved/obj/*.dwo moved/bin
    assert_inline_chain moved/bin/app
}

test_a_relative_build_directory_is_tried_from_the_binary() {
    build_app clang-22 -g -fdebug-compilation-dir=.
    assert_inline_chain tree/bin/app
}

test_a_package_may_be_named_or_found_in_a_debug_directory() {
    build_app clang-22 -g
    mkdir debug
    build_dwp debug/app.dwp
    assert_inline_chain tree/bin/app --dwp=debug/app.dwp
    assert_inline_chain tree/bin/app --debug-file-directory=debug
    assert_rejected tree/bin/app --dwp=mistyped.dwp
    assert_contains "$err" 'cannot open mistyped.dwp: No such file'
}

test_a_stripped_binary_finds_its_debug_file_and_then_its_package() {
    build_app clang-22 -g
    build_dwp tree/bin/app.dwp
    objcopy --only-keep-debug tree/bin/app tree/bin/app.debug
    strip tree/bin/app
    assert_inline_chain tree/bin/app
    assert_inline_chain tree/bin/app.debug
}

test_a_missing_dwo_is_an_error_that_names_it() {
    for toolchain in "${TOOLCHAINS[@]}"; do
        build_app $toolchain
        rm tree/obj/chain.dwo
        assert_lines_only obj/chain.dwo
    done
}

test_a_dwo_or_a_package_of_another_build_is_not_used() {
    sed 's/leaf/stale_leaf/' "$INPUTS/chain.c" >edited.c
    for toolchain in "${DWP_COMPILERS[@]}"; do
        build_app $toolchain
        $toolchain -O2 -gsplit-dwarf -ffunction-sections -c edited.c -o tree/obj/chain.o
        assert_lines_only 'another build'
        build_dwp tree/bin/app.dwp
        assert_lines_only app.dwp
    done
}

test_a_stale_package_does_not_hide_the_dwo_files() {
    build_app clang-22 -g -Dleaf=stale_leaf
    build_dwp app.dwp
    build_app clang-22 -g
    mv app.dwp tree/bin
    assert_inline_chain tree/bin/app
}

run_tests "$@"
