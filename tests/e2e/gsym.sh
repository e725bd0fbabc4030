#!/bin/bash
# Exported GSYM files, as LLVM reads them.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_inspect.sh"

setup_file() {
    build_c gcc app
    symdex convert app
}

# assert_llvm_agrees BINARY [OPTION...]: at every address of its code.
assert_llvm_agrees() {
    symdex convert "${@:2}" "$1" -o index
    symdex export --gsym index -o exported
    run 0 "$ROOT/tools/scripts/compare-gsym" index exported < <(list_indexed_addresses index)
    assert_matches "$out" '^equal at [0-9]{2,} addresses, [1-9][0-9]* of them inlined$'
}

test_llvm_reads_our_results_for_c_and_cxx() {
    assert_llvm_agrees app
    build_cxx g++ app
    assert_llvm_agrees app
    build_cxx clang++-22 app -ffunction-sections -fuse-ld=lld -Wl,--gc-sections,--icf=all
    assert_llvm_agrees app
}

test_llvm_reads_our_results_at_each_detail() {
    assert_llvm_agrees app --detail=lines
    assert_llvm_agrees app --detail=functions
}

test_llvm_reads_our_results_for_code_more_than_4_gib_apart() {
    clang-22 -g -O2 -ffunction-sections -mcmodel=large -nostdlib -static -fuse-ld=lld \
        -Wl,-e,main,--section-start=.ltext.outer=0x300000000,--unique "$TESTDATA/inputs/chain.c" -o far
    assert_equal "$(get_symbol_address far outer)" 0x300000000
    assert_llvm_agrees far
}

test_llvm_reads_our_results_for_a_big_endian_32_bit_file_at_address_0() {
    clang-22 --target=powerpc-linux-gnu -g -O2 -nostdlib -static -fuse-ld=lld \
        -Wl,-e,main,-Ttext=0,--image-base=0 "$TESTDATA/inputs/chain.c" -o firmware
    assert_llvm_agrees firmware
}

test_the_comparison_detects_another_line() {
    cp "$TESTDATA/inputs/chain.c" .
    gcc -g -O2 chain.c -o first
    sed -i '1i /* a new first line */' chain.c
    gcc -g -O2 chain.c -o second
    symdex export --gsym second -o exported
    run 1 "$ROOT/tools/scripts/compare-gsym" first exported < <(list_indexed_addresses first)
}

test_the_file_carries_the_build_id() {
    symdex export --gsym app.symdex -o exported
    assert_matches "$(llvm-gsymutil-22 exported)" "UUID += $(symdex info --json app | jq -r .id)"
}

test_convert_and_export_write_the_same_bytes() {
    symdex convert --gsym app
    assert cmp app.gsym <(symdex export --gsym app.symdex -o -)
}

test_a_failed_export_keeps_the_earlier_file() {
    echo earlier >exported
    flip_bit app.symdex $(($(stat -c %s app.symdex) / 2))
    run 1 symdex export --gsym app.symdex -o exported
    assert_contains "$err" damaged
    assert_equal "$(<exported)" earlier
}

test_export_never_replaces_its_input() {
    run 1 symdex export --gsym app.symdex -o app.symdex
    run 1 symdex export --gsym app -o app
    run 0 symdex verify app.symdex --against app
}

test_export_reports_a_full_disk() {
    run 1 symdex export --gsym app.symdex -o /dev/full
    assert_contains "$err" 'No space left'
}

test_export_needs_a_format_and_an_output() {
    run 2 symdex export app.symdex -o exported
    run 2 symdex export --gsym app.symdex
}

run_tests "$@"
