#!/bin/bash
# DWARF that a default would misread: each input is read as it is meant, or reported as malformed.
. "$(dirname "$0")/lib_inputs.sh"

test_a_package_with_64_bit_string_offsets_is_read() {
    clang-22 -g -O2 -gsplit-dwarf -c "$INPUTS/chain.c"
    clang-22 chain.o -o app
    llvm-dwp-22 -e app -o app.dwp --dwarf64-str-offsets-promotion=always
    rm chain.dwo
    assert_converts app
    assert_frames app "$(get_symbol_address app outer)" "$CHAIN"
}

test_addresses_given_as_expressions_or_with_offsets_are_read() {
    clang-22 -g -O2 "$INPUTS"/matrix/*.c -o reference
    for form in Expressions Form; do
        clang-22 -g -O2 -mllvm -minimize-addr-in-v5="$form" "$INPUTS"/matrix/*.c -o app
        assert grep -Eq 'low_pc.*(exprloc|addrx_offset)' <(llvm-dwarfdump-22 --debug-abbrev app)
        assert_converts_like_llvm app reference
    done
}

test_an_index_without_its_base_attribute_is_malformed() {
    for attribute in addr_base str_offsets_base rnglists_base; do
        clang-22 -g -O2 -ffunction-sections -S "$INPUTS/chain.c"
        # The abbreviation now names DW_AT_sibling, which the converter does not read.
        sed -i "0,/\.byte.*# DW_AT_$attribute/s//.byte 1/" chain.s
        clang-22 chain.s -o app
        assert_rejected app
        assert_matches "$err" "\.debug_info at offset 0x.*needs DW_AT_$attribute"
    done
}

test_a_file_index_past_its_table_is_malformed() {
    cross_compile x86_64-linux-gnu -static -Wl,-e,0 "$INPUTS/dwarf/faults.S" -DFAULT=line_file -o app
    assert_rejected app
    assert_contains "$err" '.debug_line at offset 0x0: file index 99'
    clang-22 -g -O2 -S "$INPUTS/chain.c"
    sed -i 's/\.byte.*# DW_AT_call_file$/&@/; /\.section\t\.debug_info/,$s/.*@$/.byte 77/; s/@$//' chain.s
    clang-22 chain.s -o app
    assert_rejected app
    assert_contains "$err" 'file index 77'
}

test_operations_within_a_vliw_instruction_do_not_advance_the_address() {
    cat >vliw.S <<'END'
#include "macros.h"
	code start, 48
	unit only, 4
	entry compile_unit, 1; at_code start, start + 48; at stmt_list, sec_offset; OFFSET 0; end_entry
	end_unit only
	debug line
	length_to 3f
	.2byte 4; OFFSET 2f - 1f
1:	.byte 16, 3, 1, 0, 4, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1
	.byte 0; .asciz "a.c"; .byte 0, 0, 0, 0
2:	.byte 0, 9, 2; ADDRESS start
	/* Line 1; then a line more at each of operations 2, 3 and 7; then the end at operation 9. */
	.byte 1, 10 + 4 * 2 + 1, 10 + 4 * 1 + 1, 10 + 4 * 4 + 1, 2, 2, 0, 1, 1
3:
END
    cross_compile x86_64-linux-gnu -static -Wl,-e,0 -I"$INPUTS/dwarf" vliw.S -o app
    assert_equal "$(for offset in 0 15 16 32 47; do lookup_frames app "$(get_symbol_address app start "$offset")"; done | xargs)" \
        'start a.c:1 start a.c:1 start a.c:3 start a.c:4 start a.c:4'
}

test_mach_o_section_offsets_that_wrapped_at_4_gib_are_restored() {
    clang-22 --target=arm64-apple-macos13 -g -O2 -c "$INPUTS/chain.c"
    ld64.lld-22 -arch arm64 -platform_version macos 13 13 chain.o -o app
    dsymutil-22 --flat app -o small.dwarf
    # Moves the segment __DWARF up by 4 GiB, into a sparse file, and leaves zeros where it was.
    local name_offset start
    name_offset=$(grep -obUa __DWARF small.dwarf | sed -n '1s/:.*//p')
    start=$(od -An -tu8 -j $((name_offset + 32)) -N8 small.dwarf)
    head -c $((start)) small.dwarf >large.dwarf
    write_bytes large.dwarf $((name_offset + 36)) '\x01'
    tail -c +$((start + 1)) small.dwarf | dd of=large.dwarf seek=$((start + (1 << 32))) oflag=seek_bytes status=none
    assert_converts large.dwarf -o large.symdex
    assert_converts small.dwarf -o small.symdex
    assert_same_files <(symdex dump large.symdex) <(symdex dump small.symdex)
    assert_contains "$(symdex dump large.symdex)" leaf
}

test_a_debug_file_is_shifted_to_its_prelinked_binary_and_rejected_for_another_layout() {
    local link=(gcc -g -O2 -shared -fPIC '-Wl,--build-id=0x0123456789abcdef' "$INPUTS/chain.c")
    "${link[@]}" -o original.so
    objcopy --only-keep-debug original.so library.debug
    "${link[@]}" -Wl,-Ttext-segment=0x3000000000 -o moved.so
    objcopy --strip-all --add-gnu-debuglink=library.debug moved.so library.so
    assert_converts library.so
    assert_equal "$(lookup_frames library.so "$(get_symbol_address moved.so outer 7)")" "$(lookup_frames original.so "$(get_symbol_address original.so outer 7)")"
    assert_contains "$(lookup_frames library.so "$(get_symbol_address moved.so outer 7)")" 'leaf chain.c:3'
    "${link[@]}" -O0 -o other.so
    objcopy --strip-all --add-gnu-debuglink=library.debug other.so
    assert_rejected other.so
    assert_contains "$err" 'library.debug is from another layout of the code'
}

test_a_dwo_compiled_after_the_link_from_changed_source_is_missing() {
    for version in 4 5; do
        cp "$INPUTS/chain.c" .
        clang-22 -gdwarf-"$version" -O2 -gsplit-dwarf -c chain.c
        clang-22 chain.o -o app
        touch -d '2 hours ago' chain.c
        touch -d '1 hour ago' app
        assert_converts app --force # the `.dwo` is newer, as after a copy
        sed -i '1i /* a line that moves the others */' chain.c
        clang-22 -gdwarf-"$version" -O2 -gsplit-dwarf -c chain.c
        assert_rejected app
        assert_contains "$err" 'chain.dwo was compiled after the link, from changed source files'
    done
}

test_an_error_in_a_duplicate_comdat_copy_has_one_result_for_any_thread_timing() {
    cat >shared.hh <<'END'
extern volatile int total;
[[gnu::always_inline]] inline void leaf(int n) { total += n; }
[[gnu::noinline]] inline void shared(int n) { leaf(n); }
END
    {
        echo 'volatile int total; int main(int count, char **) { shared(count); }'
        printf 'void function_%d(int n) { leaf(n); }\n' {1..1500}
    } >first.cc
    echo 'void second(int n) { shared(n); }' >second.cc
    g++ -include shared.hh -g -O1 -S -dA second.cc
    sed -i '0,/DIE.*DW_TAG_inlined_subroutine/{//{n;s/0x[0-9a-f]*/0x7fffff/}}' second.s
    g++ -include shared.hh -g -O1 first.cc second.s -o app
    assert_converts app -j1 -o expected.symdex
    for _ in {1..10}; do
        assert_converts app -j4 --force
        assert cmp app.symdex expected.symdex
    done
}

run_tests "$@"
