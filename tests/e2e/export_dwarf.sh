#!/bin/bash
# Exported debug files, as LLVM and binutils read them and as they convert again.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_inspect.sh"

setup_file() {
    build_c gcc app
    symdex convert app
}

# symbolize_addresses FILE COMMAND...: JSON for each line of the file `addresses`.
symbolize_addresses() {
    "${@:2}" --no-debuginfod --no-demangle --output-style=JSON --obj="$1" <addresses |
        sed 's/"ModuleName":"[^"]*"/"ModuleName":""/'
}

# assert_export_is_faithful BINARY [CONVERT_OPTION...]: at every address of its code, and every symbol.
assert_export_is_faithful() {
    symdex convert --force "${@:2}" "$1" -o index
    symdex export --dwarf index -o exported
    run 0 llvm-dwarfdump-22 --verify exported
    assert_lacks "$out$err" warning
    run 0 readelf --headers --syms --notes --debug-dump=info,rawline,aranges exported
    assert_lacks "$err" Warning
    symdex convert --force "${@:2}" exported -o again

    local option
    list_indexed_addresses index >addresses
    llvm-nm-22 exported | awk '{ print "DATA 0x" $1 }' >>addresses
    for option in --functions=linkage --functions=short --relativenames; do
        assert_same_files <(symbolize_addresses again symdex llvm-symbolizer "$option") \
            <(symbolize_addresses index symdex llvm-symbolizer "$option")
    done

    # Past the end of a symbol without a size, LLVM still names it.
    list_indexed_addresses index >addresses
    symbolize_addresses index symdex llvm-symbolizer | jq -r 'select(.Symbol[0].FunctionName != "").Address' >named
    mv named addresses
    symbolize_addresses index symdex llvm-symbolizer >expected
    assert_same_files <(symbolize_addresses exported llvm-symbolizer-22 --disable-gsym) expected
    assert grep -q '},{' expected
}

# link_freestanding TARGET OUTPUT [FLAG...]
link_freestanding() {
    clang-22 --target="$1" -g -O2 -nostdlib -static -fuse-ld=lld -Wl,-e,main,--build-id "${@:3}" \
        "$TESTDATA/inputs/chain.c" -o "$2"
}

get_debug_file_path() {
    local id
    id=$(get_build_id "$2")
    echo "$1/.build-id/${id:0:2}/${id:2}.debug"
}

test_c_and_cxx_keep_their_frames() {
    assert_export_is_faithful app
    build_cxx g++ app
    assert_export_is_faithful app
    build_cxx clang++-22 app -ffunction-sections -fuse-ld=lld -Wl,--gc-sections,--icf=all
    assert_export_is_faithful app
}

test_reduced_indexes_keep_their_frames() {
    build_cxx g++ app
    assert_export_is_faithful app --detail=lines
    assert_export_is_faithful app --detail=functions
    refute grep -qF "$MATRIX" exported
}

test_relative_build_directories_that_meet_in_one_function_keep_their_paths() {
    local name
    for name in ring ring_main; do
        mkdir "$name"
        cp "$MATRIX"/ring* "$name"
        (cd "$name" && clang-22 -g -O2 -flto -fdebug-compilation-dir=./"$name" -c "$name".c)
    done
    clang-22 -O2 -flto -fuse-ld=lld ring/ring.o ring_main/ring_main.o -o app
    symdex convert --force app
    symdex export --dwarf app.symdex -o exported
    list_indexed_addresses app.symdex >addresses
    symbolize_addresses app.symdex symdex llvm-symbolizer >expected
    assert grep -q '"\./ring/.*"\./ring_main/' expected
    assert_same_files <(symbolize_addresses exported symdex llvm-symbolizer) expected
}

test_each_class_and_byte_order_keeps_its_frames_and_machine() {
    local target
    for target in i386-linux-gnu powerpc-linux-gnu s390x-linux-gnu thumbv7-linux-gnueabi \
        aarch64-linux-gnu riscv32-unknown-elf; do
        link_freestanding "$target" firmware
        assert_export_is_faithful firmware
        assert_equal "$(readelf -h exported | grep -E 'Class|Data|Type|Machine')" \
            "$(readelf -h firmware | grep -E 'Class|Data|Type|Machine')"
        assert_equal "$(get_build_id exported)" "$(get_build_id firmware)"
    done
}

test_code_at_address_0_and_code_4_gib_apart_keep_their_frames() {
    link_freestanding aarch64-linux-gnu firmware -Wl,-Ttext=0,--image-base=0
    assert_equal "$(get_symbol_address firmware outer)" 0x0
    assert_export_is_faithful firmware
    link_freestanding x86_64-linux-gnu far -ffunction-sections -mcmodel=large \
        -Wl,--section-start=.ltext.outer=0x300000000,--unique
    assert_export_is_faithful far
}

test_a_large_program_has_several_units_that_aranges_lists() {
    {
        echo 'volatile int sink; [[gnu::always_inline]] static inline void put(int x) { sink = x; }'
        seq 1000 | sed 's/.*/void f&(void) { put(1); put(2); put(3); put(4); put(5); put(6); put(7); put(&); }/'
    } >large.c
    gcc -g -Og -shared -fPIC large.c -o large
    symdex export --dwarf large -o exported
    run 0 llvm-dwarfdump-22 --verify exported
    assert test "$(llvm-dwarfdump-22 --debug-aranges exported | grep -c '^\[0x')" -gt 1
    llvm-nm-22 large | awk '$3 ~ /^f[0-9]/ { print "0x" $1 }' >addresses
    assert_same_files <(symbolize_addresses exported llvm-symbolizer-22) \
        <(symbolize_addresses large symdex llvm-symbolizer)
}

test_a_unit_with_lines_and_no_function_is_valid() {
    printf '.file 1 "start.s"\n.globl main\nmain:\n.loc 1 7\nret\n.size main, 1\n' >start.s
    clang-22 -nostdlib -static -fuse-ld=lld -Wl,-e,main start.s -o start
    symdex export --dwarf start -o exported
    run 0 llvm-dwarfdump-22 --verify exported
    assert_lacks "$out$err" warning
    assert_contains "$(llvm-symbolizer-22 --obj=exported "$(get_symbol_address start main)")" start.s:7
}

test_binutils_reads_the_same_lines() {
    symdex export --dwarf app.symdex -o exported
    list_indexed_addresses app.symdex >addresses
    symdex addr2line -e app.symdex <addresses | grep -oE '^/.*:[1-9][0-9]*' >expected
    assert_same_files <(addr2line -e exported <addresses | grep -oE '^/.*:[1-9][0-9]*') expected
}

test_an_index_of_symbols_exports_its_symbols_with_a_warning() {
    strip -g app
    symdex convert --force --allow-incomplete app
    run 0 symdex export --dwarf app.symdex -o exported
    assert_contains "$err" incomplete
    assert_equal "$(get_symbol_address exported main)" "$(get_symbol_address app main)"
    assert_lacks "$(readelf -SW exported)" .debug_
}

test_a_pipe_gets_the_same_bytes_as_a_file() {
    symdex export --dwarf app.symdex -o exported
    assert cmp exported <(symdex export --dwarf app -o -)
    run 1 symdex export --dwarf app.symdex -o /dev/full
    assert_contains "$err" 'No space left'
}

test_binaries_that_a_debug_file_cannot_describe_are_refused() {
    gcc -g -O2 -c "$MATRIX/ring.c"
    run 1 symdex export --dwarf ring.o -o exported
    assert_contains "$err" 'cannot export ring.o as DWARF: its binary is relocatable'
    build_macho arm64 apple
    run 1 symdex export --dwarf apple -o exported
    assert_contains "$err" 'is not ELF'
    echo 'SECTIONS { OVERLAY 0x10000 : { .a { *(.text.outer) } .b { *(.text*) } } }' >overlay.ld
    link_freestanding x86_64-linux-gnu firmware -ffunction-sections -T overlay.ld
    run 1 symdex export --dwarf firmware -o exported
    assert_contains "$err" 'has overlays'
    refute test -e exported
}

test_gsym_exports_only_with_its_binary() {
    gcc -g -O2 -Wl,--build-id "$ROOT/testdata/example.c" -o app
    symdex convert -q --gsym app -o lines.gsym
    run 1 symdex export --dwarf lines.gsym -o exported
    assert_contains "$err" 'GSYM has no sections or architecture'
    refute test -e exported
    strip app
    symdex convert -q app --debug-file lines.gsym
    run 0 symdex export --dwarf app.symdex -o exported
    run 0 eu-addr2line -e exported main
    assert_contains "$out" 'example.c:'
}

test_a_binary_without_a_build_id_exports_only_to_a_named_file() {
    build_c gcc app -Wl,--build-id=none
    rm app.symdex
    run 1 symdex export --dwarf app --debug-file-directory debug
    assert_contains "$err" 'no GNU build ID'
    symdex export --dwarf app -o app.debug
    strip app
    objcopy --add-gnu-debuglink=app.debug app
    assert_contains "$(llvm-symbolizer-22 --obj=app "$(get_symbol_address app.debug main)")" ring_main.c:
}

test_only_an_earlier_export_is_replaced() {
    symdex export --dwarf app.symdex -o exported
    symdex export --dwarf app.symdex -o exported
    objcopy --only-keep-debug app original
    run 1 symdex export --dwarf app.symdex -o original
    run 1 symdex export --dwarf app.symdex -o app
    run 1 symdex export --dwarf app -o app.symdex

    symdex export --dwarf app.symdex --debug-file-directory debug
    assert cmp exported "$(get_debug_file_path debug app)"
    cp original "$(get_debug_file_path debug app)"
    run 0 symdex export --dwarf app.symdex --debug-file-directory debug
    assert_contains "$err" kept
    assert cmp original "$(get_debug_file_path debug app)"
}

test_a_damaged_index_keeps_the_earlier_file() {
    echo earlier >exported
    flip_bit app.symdex $(($(stat -c %s app.symdex) / 2))
    run 1 symdex export --dwarf app.symdex -o exported
    assert_contains "$err" damaged
    assert_equal "$(<exported)" earlier
}

test_a_store_exports_each_build_and_continues_past_other_entries() {
    build_cxx g++ other
    build_macho arm64 apple
    symdex convert app other apple --store store
    symdex convert app.symdex --detail=functions -o store/a.symdex
    symdex convert app.symdex --detail=functions -o store/z.symdex
    run 0 symdex export --dwarf store --debug-file-directory debug
    assert_contains "$err" 'is not ELF'
    assert_equal "$(find debug -type f | wc -l)" 2
    assert cmp "$(get_debug_file_path debug app)" <(symdex export --dwarf app.symdex -o -)

    rm -r debug
    echo junk >store/a.symdex
    run 1 symdex export --dwarf store --debug-file-directory debug
    assert_contains "$err" store/a.symdex
    assert test -s "$(get_debug_file_path debug other)"
    run 1 symdex export --dwarf debug --debug-file-directory debug
    assert_contains "$err" 'holds no index'
}

test_export_needs_one_format_and_one_output() {
    run 2 symdex export --dwarf app.symdex
    run 2 symdex export --dwarf --gsym app.symdex -o exported
    run 2 symdex export --dwarf app.symdex -o exported --debug-file-directory debug
    run 2 symdex export --dwarf app.symdex --debug-file-directory a --debug-file-directory b
    mkdir store
    run 2 symdex export --dwarf store -o exported
    assert_contains "$err" 'store is a directory: export it with --debug-file-directory'
}

run_tests "$@"
