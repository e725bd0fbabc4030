#!/bin/bash
# Stripped binaries, their separate debug files, and the file that dwz shares between those.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

SHARED='shared_leaf shared.h:4 < shared_mid shared.h:7 < outer sharer.c:4'

# build_with_debug_file NAME SOURCE [OPTION...]: makes NAME.whole, a stripped NAME, and NAME.dbg, which it links to.
build_with_debug_file() {
    gcc -g -O2 "${@:2}" -o "$1.whole"
    objcopy --only-keep-debug "$1.whole" "$1.dbg"
    objcopy --strip-all --add-gnu-debuglink="$1.dbg" "$1.whole" "$1"
}

setup_file() {
    { echo && cat "$INPUTS/chain.c"; } >edited.c
    build_with_debug_file app "$INPUTS/chain.c" -Wl,--build-id
    build_with_debug_file later edited.c -Wl,--build-id
    gcc -g -O2 -Wl,--build-id "$INPUTS/sharer.c" -o first.whole
    gcc -g -O2 -DOTHER "$INPUTS/sharer.c" -o second.whole
}

# assert_inline_chain FILE [OPTION...]
assert_inline_chain() {
    assert_converts "$@" -o found.symdex
    assert_frames found.symdex "$(get_symbol_address app.whole outer)" "$CHAIN"
}

# move_file FILE PATH: creates the directories too.
move_file() {
    mkdir -p "$(dirname "$2")"
    mv "$1" "$2"
}

test_a_debug_link_is_followed_to_each_standard_directory() {
    here=$(pwd -P)
    last=app.dbg
    assert_inline_chain app
    for location in .debug/app.dbg "debug$here/app.dbg"; do
        move_file "$last" "$location"
        assert_inline_chain app --debug-file-directory=debug
        last=$location
    done
}

test_a_build_id_tree_is_searched_in_each_directory() {
    move_file app.dbg "second/$(get_build_id_path app)"
    objcopy --remove-section=.gnu_debuglink app
    assert_inline_chain app --debug-file-directory=first --debug-file-directory=second
}

test_a_link_to_the_binary_finds_the_debug_file_of_its_target() {
    mkdir bin
    ln -s ../app bin/tool
    assert_inline_chain bin/tool
}

test_a_debug_file_converts_alone() {
    assert_inline_chain app.dbg
}

test_symbols_come_from_the_debug_file_and_stubs_from_the_binary() {
    build_with_debug_file tool "$INPUTS/imports.c" -O0
    assert_converts tool
    assert_frames tool "$(get_symbol_address tool.whole frame_dummy)" frame_dummy
    assert_frames tool "$(llvm-objdump-22 -d tool | awk '/<puts@plt>:/ { print $1 }')" puts@plt
}

test_the_systems_debug_directory_is_searched() {
    libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
    assert_converts "$libc" -o libc.symdex
    assert_frames libc.symdex "$(llvm-nm-22 -D "$libc" | awk '$3 ~ /^abort@/ { print $1 }')" '.*abort abort.c:[0-9]+'
}

test_a_debug_file_of_another_build_is_rejected_and_named() {
    mv later.dbg app.dbg
    assert_rejected app
    assert_contains "$err" 'app.dbg is from another build'
}

test_a_stale_debug_file_does_not_end_the_search() {
    move_file app.dbg .debug/app.dbg
    mv later.dbg app.dbg
    assert_inline_chain app
}

test_a_pipe_or_a_directory_at_the_debug_files_path_does_not_end_the_search() {
    move_file app.dbg .debug/app.dbg
    mkfifo app.dbg
    mkdir -p "debug/$(get_build_id_path app)"
    assert_inline_chain app --debug-file-directory=debug
}

test_without_a_build_id_the_crc_decides() {
    build_with_debug_file app "$INPUTS/chain.c" -Wl,--build-id=none
    assert_inline_chain app
    echo >>app.dbg
    assert_rejected app
    assert_contains "$err" CRC
}

test_with_a_build_id_a_recompressed_debug_file_still_matches() {
    objcopy --compress-debug-sections=zstd app.dbg
    assert_inline_chain app
}

test_a_debug_file_without_a_build_id_or_crc_is_not_used() {
    build_with_debug_file app "$INPUTS/chain.c" -Wl,--build-id=none
    objcopy --remove-section=.gnu_debuglink app
    mv app.dbg app.debug
    assert_rejected app
    assert_contains "$err" 'app.debug may be from another build'
}

test_a_missing_debug_file_is_an_error_that_lists_the_searched_paths() {
    rm app.dbg
    assert_rejected app --debug-file-directory=extra
    for location in {extra,/usr/lib/debug}/"$(get_build_id_path app)" .debug/app.dbg; do
        assert_contains "$err" "$location"
    done
}

test_a_binary_without_dwarf_is_an_error_unless_symbols_are_enough() {
    gcc -O2 "$INPUTS/chain.c" -o bare
    assert_rejected bare
    assert_contains "$err" 'no DWARF'
    run 0 symdex convert --allow-incomplete bare
    assert_frames bare.symdex "$(get_symbol_address bare outer)" outer
}

test_a_debug_file_with_only_symbols_is_an_error_but_its_symbols_are_kept() {
    objcopy --strip-debug app.dbg
    assert_rejected app
    assert_contains "$err" 'app.dbg has no DWARF'
    run 0 symdex convert --allow-incomplete app
    assert_frames app.symdex "$(get_symbol_address app.whole outer)" outer
}

# build_with_supplement NAME [OPTION...]: makes `first`, whose shared DWARF is in `common` and is linked as NAME.
build_with_supplement() {
    cp first.whole first
    cp second.whole second
    dwz -m common -M "$@" first second
}

assert_supplement_names() {
    assert_converts "$@" -o found.symdex
    assert_frames found.symdex "$(find_instruction first.whole '[$]0x1234,')" "$SHARED"
}

test_both_kinds_of_supplement_are_read() {
    for flag in --no-odr --dwarf-5; do
        build_with_supplement common $flag
        assert_supplement_names first
    done
}

test_compressed_files_find_and_read_their_supplement() {
    for flag in --no-odr --dwarf-5; do
        for method in zlib zstd; do
            build_with_supplement common $flag
            llvm-objcopy-22 --compress-debug-sections=$method first
            llvm-objcopy-22 --compress-debug-sections=$method common
            assert_supplement_names first
        done
    done
}

test_partial_units_within_one_file_are_read() {
    g++ -g -O2 "$INPUTS"/matrix/*.cc -o whole
    dwz whole -o shrunk
    assert_contains "$(llvm-dwarfdump-22 shrunk)" DW_TAG_partial_unit
    assert_converts_like_llvm shrunk whole
}

test_an_absolute_supplement_is_tried_under_each_debug_directory() {
    build_with_supplement /usr/lib/debug/.dwz/package.debug
    last=common
    for location in debug/.dwz/package.debug debug/usr/lib/debug/.dwz/package.debug \
        "debug/$(get_build_id_path common)"; do
        move_file "$last" "$location"
        assert_supplement_names first --debug-file-directory=debug
        last=$location
    done
}

test_a_relative_supplement_is_found_from_where_the_debug_file_is_stored() {
    build_with_supplement ../dwz/common
    move_file common store/dwz/common
    move_file first store/files/first.debug
    objcopy --strip-all first.whole first
    link=debug/$(get_build_id_path first)
    mkdir -p "${link%/*}"
    ln -s "$PWD/store/files/first.debug" "$link"
    assert_supplement_names first --debug-file-directory=debug
}

assert_supplement_missing() {
    assert_rejected first
    assert_contains "$err" "$1"
    run 0 symdex convert --allow-incomplete first
    assert_frames first.symdex "$(find_instruction first '[$]0x1234,')" '\?\? shared.h:4 < \?\? shared.h:7 < outer sharer.c:4'
}

test_without_its_supplement_a_file_keeps_only_its_lines() {
    build_with_supplement common
    rm common
    assert_supplement_missing 'looked for common'
}

test_a_supplement_of_another_build_is_not_used() {
    for file in sharer.c shared.h; do sed 's/shared_/stale__/' "$INPUTS/$file" >$file; done
    for flag in --no-odr --dwarf-5; do
        build_with_supplement common $flag
        gcc -g -O2 sharer.c -o one
        gcc -g -O2 -DOTHER sharer.c -o two
        dwz $flag -m common one two
        assert_supplement_missing 'common is from another build'
    done
}

test_a_malformed_link_to_a_supplement_is_an_error() {
    printf 'no end' >unterminated
    printf '\5\0\0name\0\177id' >overlong
    for section in .gnu_debugaltlink=unterminated .debug_sup={unterminated,overlong}; do
        objcopy --add-section "$section" first.whole first
        assert_rejected first
        assert_contains "$err" "first: ${section%=*}"
    done
}

run_tests "$@"
