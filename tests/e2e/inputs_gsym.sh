#!/bin/bash
# GSYM files as inputs, alone and as the debug files of stripped binaries.
. "$(dirname "$0")/lib_inputs.sh"

make_gsym() {
    llvm-gsymutil-22 --quiet --num-threads=1 --convert "$1" -o "$2" >/dev/null
}

setup_file() {
    gcc -g -O2 -Wl,--build-id "$INPUTS/chain.c" -o full
    make_gsym full app.gsym
    strip full -o app
    find_instruction full 0x1234 outer >address
}

# assert_matches_gsymutil BINARY: at each address of its `.text`.
assert_matches_gsymutil() {
    local start
    make_gsym "$1" llvm.gsym
    assert_converts llvm.gsym -o index
    start=$(get_section_field "$1" .text Address)
    seq "$start" $((start + $(get_section_field "$1" .text Size) - 1)) | xargs printf '0x%x\n' >addresses.txt
    run 0 "$ROOT/tools/scripts/compare-gsym" index llvm.gsym <addresses.txt
    assert_matches "$out" '^equal at [0-9]{2,} addresses, [1-9][0-9]* of them inlined$'
}

test_results_are_those_of_gsymutil() {
    assert_matches_gsymutil full
    clang++-22 -g -O2 "$INPUTS"/matrix/stack{,_main}.cc -o stack
    assert_matches_gsymutil stack
}

test_a_big_endian_file_is_read() {
    cross_compile powerpc-linux-gnu -g -O2 -static -Wl,-e,main "$INPUTS/chain.c" -o powerpc
    assert_matches_gsymutil powerpc
    assert_equal "$(head -c 4 llvm.gsym)" GSYM
}

test_a_gsym_file_is_looked_up_by_address_and_by_name() {
    assert_frames app.gsym "$(<address)" "$CHAIN"
    assert_frames app.gsym main '.*main chain.c:[0-9]+'
}

test_a_load_address_needs_the_binary() {
    run 1 symdex lookup app.gsym --base 0x555555554000 0x555555555000
    assert_contains "$err" 'app.gsym has no loadable segment'
}

test_a_stripped_binary_uses_the_gsym_file_beside_it() {
    assert_frames app "$(<address)" "$CHAIN"
    assert_converts app
    assert_frames app.symdex "$(<address)" "$CHAIN"
}

test_the_llvm_options_choose_the_gsym_file() {
    run 0 "$COMPAT/llvm-symbolizer" --disable-gsym --obj=app "$(<address)"
    assert_lacks "$out" chain.c
    mkdir first second && mv app.gsym second
    local arguments=(--gsym-file-directory=first --gsym-file-directory=second --obj=app "$(<address)")
    run 0 "$COMPAT/llvm-symbolizer" "${arguments[@]}"
    assert_contains "$out" chain.c:3
    assert_equal "$out" "$(llvm-symbolizer-22 "${arguments[@]}")"
}

test_a_gsym_file_of_another_build_or_without_a_uuid_is_not_used() {
    gcc -g -O2 -Wl,--build-id=0x0123456789abcdef "$INPUTS/chain.c" -o other
    make_gsym other app.gsym
    assert_rejected app
    assert_contains "$err" 'app.gsym is from another build (its UUID is 0123456789abcdef, not'
    gcc -g -O2 -Wl,--build-id=none "$INPUTS/chain.c" -o other
    make_gsym other app.gsym
    run 0 symdex lookup app "$(<address)"
    assert_lacks "$out" chain.c
    assert_contains "$err" 'it has no UUID'
}

test_the_index_of_a_file_without_a_uuid_is_not_used_for_another() {
    gcc -g -O2 -Wl,--build-id=none "$INPUTS/chain.c" -o other
    make_gsym other other.gsym
    assert_converts other.gsym
    gcc -g -O2 -Wl,--build-id=none -Douter=renamed "$INPUTS/chain.c" -o other
    make_gsym other other.gsym
    assert_frames other.gsym renamed '.*renamed chain.c:[0-9]+' 2>/dev/null
}

test_dwarf_is_preferred_and_its_index_is_kept() {
    cp app.gsym full.gsym
    assert_equal "$(symdex info --json full | jq -c .missing)" '[]'
    symdex convert full --store store
    cp store/buildid/*/section/.symdex expected
    run 0 symdex convert app.gsym --store store
    assert cmp store/buildid/*/section/.symdex expected
}

test_a_tree_of_gsym_files_fills_a_store() {
    mkdir tree && mv app.gsym tree/kept.gsym
    run 0 symdex convert tree --store store
    SYMDEX_PATH=store assert_frames app "$(<address)" "$CHAIN"
    cp app tree
    run 0 symdex convert tree --store second
    SYMDEX_PATH=second assert_frames app "$(<address)" "$CHAIN"
}

test_a_macho_binary_finds_the_index_of_its_gsym_file() {
    clang-22 --target=arm64-apple-macos12 -g -O2 -c "$INPUTS/chain.c" -o mac.o
    ld64.lld-22 -arch arm64 -platform_version macos 12.0 12.0 -e _main mac.o -o mac
    dsymutil-22 --flat mac -o dwarf
    make_gsym dwarf kept.gsym
    assert_converts kept.gsym --store store
    SYMDEX_PATH=store assert_frames mac outer '.*outer chain.c:[0-9]+'
}

test_another_version_is_rejected() {
    write_bytes app.gsym 4 '\2'
    assert_rejected app.gsym
    assert_contains "$err" 'app.gsym has GSYM version 2, and symdex reads only version 1'
}

test_a_truncated_file_is_rejected() {
    local size
    for size in 20 60 $(($(stat -c %s app.gsym) - 9)); do
        head -c "$size" app.gsym >short.gsym
        assert_rejected short.gsym
    done
    assert_matches "$err" 'short.gsym: GSYM at offset 0x[0-9a-f]+: a FunctionInfo is truncated'
}

run_tests "$@"
