#!/bin/bash
# Valid ELF that only some tools write: unusual compressed sections, and no section headers.
. "$(dirname "$0")/lib_inputs.sh"

# replace_debug_info CH_TYPE PAYLOAD OUTPUT: a copy of `app` whose .debug_info is compressed as PAYLOAD.
replace_debug_info() {
    perl -e 'print pack("VVQ<Q<", $ARGV[0], 0, -s "info", 1)' "$1" | cat - "$2" >section
    objcopy --update-section .debug_info=section app "$3"
    local table index
    table=$(readelf -h "$3" | awk '/Start of section headers/ { print $5 }')
    index=$(readelf -SW "$3" | sed -n 's/^ *\[ *\([0-9]*\)\] \.debug_info .*/\1/p')
    write_bytes "$3" $((table + 64 * index + 9)) '\x08' # SHF_COMPRESSED
}

setup_file() {
    gcc -g -gz=none -O2 -Wl,--build-id "$INPUTS/chain.c" -o app
    objcopy --dump-section .debug_info=info app
}

test_a_section_may_hold_several_zlib_streams() {
    for size in 1 7 100; do
        perl -MCompress::Zlib -0777 -ne "print compress(\$_) for unpack '(a$size)*'" info >payload
        replace_debug_info 1 payload streams
        assert_converts streams
        assert_frames streams "$(get_symbol_address app outer)" "$CHAIN"
    done
    truncate -s -5 payload
    replace_debug_info 1 payload truncated
    assert_rejected truncated
}

test_a_long_zstd_window_takes_no_more_memory_than_the_section() {
    zstd -q --long=31 -1 <info >payload
    replace_debug_info 2 payload long
    [[ -n $SANITIZED ]] || ulimit -v $((1 << 20))
    assert_converts long -j1
    assert_frames long "$(get_symbol_address app outer)" "$CHAIN"
}

test_dynamic_symbols_are_found_without_section_headers() {
    local flags name
    for name in {1..40}; do echo "int function_$name(int n) { return n * $name; }"; done >library.c
    echo 'int counter = 1;' >>library.c
    for flags in {x86_64,powerpc}-linux-gnu\ -Wl,--hash-style={gnu,sysv} mips-linux-gnu; do
        # shellcheck disable=SC2086 # several flags
        cross_compile $flags -O1 -shared -fPIC -Wl,--build-id library.c -o whole.so
        llvm-objcopy-22 --strip-sections whole.so bare.so
        llvm-nm-22 -D whole.so | grep ' function_' >symbols
        assert_equal "$(cut -d' ' -f1 symbols | symdex lookup --json bare.so | jq -r '.Symbol[0].FunctionName')" \
            "$(cut -d' ' -f3 symbols)"
        assert_contains "$(symdex lookup --data bare.so "$(get_symbol_address whole.so counter)")" counter
    done
}

test_a_hash_table_that_leaves_its_segment_is_an_error() {
    gcc -shared -fPIC -Wl,--hash-style=sysv "$INPUTS/chain.c" -o whole.so
    write_bytes whole.so $(($(get_section_field whole.so .hash Offset) + 4)) '\xff\xff\xff'
    llvm-objcopy-22 --strip-sections whole.so bare.so
    run 1 symdex lookup bare.so 0x1000
    assert_matches "$err" 'bare.so: PT_DYNAMIC at offset 0x[0-9a-f]+: no segment has the [0-9]+ bytes of DT_SYMTAB'
}

run_tests "$@"
