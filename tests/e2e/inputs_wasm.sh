#!/bin/bash
# WebAssembly modules and object files.
. "$(dirname "$0")/lib_inputs.sh"

# build_wasm OUTPUT ARGUMENT...
build_wasm() {
    clang-22 --target=wasm32 -g -O2 -nostdlib -Wl,--no-entry,--export-all,--allow-undefined "${@:2}" -o "$1"
}

# get_code_field FILE COLUMN: 3 is the code section's size, and 4 its file offset.
get_code_field() {
    echo $((0x$(llvm-objdump-22 -h "$1" | awk -v column="$2" '$2 == "CODE" { print $column }')))
}

setup_file() {
    build_wasm app.wasm "$INPUTS/chain.c"
    printf '%#x\n' $(($(find_instruction app.wasm i32.add) - $(get_code_field app.wasm 4))) >address
}

assert_inline_chain() {
    assert_frames "$1" "$(<address)" "$CHAIN" "${@:2}"
}

# link_debug_file URL: writes app.wasm without its DWARF to stripped.wasm.
link_debug_file() {
    printf '%b%s' "\\x$(printf %02x ${#1})" "$1" >url
    llvm-objcopy-22 --strip-debug --add-section external_debug_info=url app.wasm stripped.wasm
}

test_optimized_cxx_agrees_with_llvm_and_libdw() {
    for flags in '--target=wasm32 -gdwarf-4' '--target=wasm32 -gdwarf-5' --target=wasm64; do
        # shellcheck disable=SC2086 # a set of flags
        build_wasm cxx.wasm $flags "$INPUTS"/matrix/*.cc
        assert_converts cxx.wasm --force
        # LLVM looks a code offset up among its symbols' file offsets, so its reference has none.
        llvm-objcopy-22 -R name -R EXPORT cxx.wasm unnamed.wasm
        seq 0 "$(get_code_field cxx.wasm 3)" >addresses.txt
        assert_matches_llvm unnamed.wasm addresses.txt
        assert_matches_llvm cxx.wasm addresses.txt unnamed.wasm --functions=short
        run 0 symdex verify cxx.wasm.symdex --against cxx.wasm
    done
    assert_contains "$(symdex info cxx.wasm.symdex)" 'WebAssembly, wasm64, 64-bit'
}

test_discarded_functions_and_imports_do_not_shift_names() {
    echo 'int imported(void); int unused(void) { return 7; } int caller(void) { return imported() + 1; }' >imports.c
    clang-22 --target=wasm32 -g -O2 -nostdlib -Wl,--no-entry,--export=caller,--allow-undefined imports.c -o imports.wasm
    assert_frames imports.wasm "$(find_instruction imports.wasm i32.add)" 'caller imports.c:1' --file-offset
    assert_lacks "$(symdex dump imports.wasm)" unused
}

test_a_variable_is_not_confused_with_the_function_at_its_address() {
    local start=0x2 # of the first function
    echo 'char tally; void increment(void) { tally++; }' >chain.c
    build_wasm low.wasm chain.c -Wl,--no-stack-first,--global-base=2
    assert_converts low.wasm
    assert_matches "$(llvm-dwarfdump-22 --name=tally low.wasm)" "DW_OP_addr $start\\)"
    assert_lacks "$("$COMPAT/llvm-symbolizer" --obj=low.wasm "DATA $start")" chain.c:1
}

test_an_object_file_has_the_names_of_its_linking_section() {
    clang-22 --target=wasm32 -g -O2 -c "$INPUTS/chain.c" -o chain.o
    assert_frames chain.o "$(find_instruction chain.o i32.add)" "$CHAIN"
    assert_contains "$(symdex symbols chain.o)" outer
}

test_without_dwarf_the_llvm_dialect_takes_file_offsets() {
    llvm-strip-22 --strip-debug app.wasm -o named.wasm
    offset=$(find_instruction named.wasm i32.add)
    assert_equal "$("$COMPAT/llvm-symbolizer" --obj=named.wasm "$offset")" "$(llvm-symbolizer-22 --obj=named.wasm "$offset")"
    llvm-strip-22 app.wasm -o exported.wasm
    assert_frames exported.wasm "$(<address)" outer
}

test_a_sidecar_serves_the_stripped_module_and_no_other_build() {
    assert_converts app.wasm
    llvm-strip-22 app.wasm
    assert_inline_chain app.wasm
    assert_frames app.wasm "$(printf %#x $(($(<address) + $(get_code_field app.wasm 4))))" "$CHAIN" --file-offset
    build_wasm app.wasm "$INPUTS/chain.c" -O0 -Wl,--strip-all
    run 1 symdex verify app.wasm
}

test_the_build_id_finds_an_index_in_a_store() {
    build_wasm app.wasm "$INPUTS/chain.c" -Wl,--build-id=0x0123456789abcdef
    assert_converts app.wasm --store store
    llvm-strip-22 --keep-section=build_id app.wasm
    SYMDEX_PATH=store assert_inline_chain app.wasm
    assert_matches "$(SYMDEX_PATH=store symdex info app.wasm)" 'build ID +0123456789abcdef'
}

test_external_debug_info_is_followed_and_its_code_is_checked() {
    cp app.wasm 'app debug.wasm'
    for url in 'app debug.wasm' app%20debug.wasm "file://$PWD/app%20debug.wasm" 'https://example.com/a/app%20debug.wasm?v=2'; do
        link_debug_file "$url"
        assert_converts stripped.wasm --force
        assert_inline_chain stripped.wasm.symdex
    done
    sed 's/0x1234/0x1235/' "$INPUTS/chain.c" >chain.c
    build_wasm 'app debug.wasm' chain.c
    assert_rejected stripped.wasm
    assert_contains "$err" 'is from another build (its code differs)'
}

test_a_debug_file_without_code_needs_a_build_id() {
    llvm-objcopy-22 --only-keep-debug app.wasm app.dbg
    link_debug_file app.dbg
    assert_rejected stripped.wasm
    assert_contains "$err" 'it has no build ID or code'
    build_wasm app.wasm "$INPUTS/chain.c" -Wl,--build-id
    llvm-objcopy-22 --only-keep-debug --keep-section=build_id app.wasm app.dbg
    link_debug_file app.dbg
    assert_converts stripped.wasm
    assert_inline_chain stripped.wasm.symdex
    assert_converts app.dbg --store store
    rm app.dbg stripped.wasm.symdex
    SYMDEX_PATH=store assert_inline_chain stripped.wasm
}

test_filter_symbolizes_the_frames_of_javascript_engines() {
    offset=$(find_instruction app.wasm i32.add)
    for url in wasm://wasm/app.wasm-0a1b2c3d 'https://example.com/a/app.wasm?v=2'; do
        printf '    at outer (%s:wasm-function[1]:%s)\nouter@%s:wasm-function[1]:%s\n' "$url" "$offset" "$url" "$offset" >log
        run 0 symdex filter -e app.wasm <log
        assert_equal "$url: $(grep -c 'leaf.*chain.c:3' <<<"$out")" "$url: 2"
    done
}

test_malformed_modules_get_one_error_with_an_offset() {
    while read -r bytes expected; do
        printf '%b' "\\0asm$bytes" >bad.wasm
        assert_rejected bad.wasm --allow-incomplete
        assert_contains "$err" "bad.wasm$expected"
    done <<-'END'
		\x01\0\0\0\x63\0 : the section header at offset 0x8: ID 99
		\x01\0\0\0\0\x01\x05abcde : the section header at offset 0x8: ID 0, size 1 or name size 5
		\x01\0\0\0\x0a\x01\0\x0a\x01\0 : the section header at offset 0xb: it starts a second CODE
		\x01\0\0\0\x02\x04\x01\0\0\x09 : IMPORT at offset 0x1: entry 0 of 1
		\x01\0\0\0\x07\x01\0\x0a\x02\x01\x09 : CODE at offset 0x1: a count or size (9)
		\x01\0\0\0\x0a\x01\0\0\x07\x04name\x01\x09 : name at offset 0x0: subsection 1
		\x01\0\0\0\0\x0a\x08build_id\x05 : build_id at offset 0x0
	END
    printf '\0asm\x0d\0\1\0' >component.wasm
    assert_rejected component.wasm
    assert_contains "$err" 'a WebAssembly component'
}

test_the_section_count_is_limited() {
    { printf '\0asm\1\0\0\0' && printf '\0\1\0%.0s' {0..65535}; } >many.wasm
    assert_rejected many.wasm
    assert_contains "$err" 'limit of 65535 sections'
}

run_tests "$@"
