#!/bin/bash
# Symbol tables, and each architecture's conventions in them.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

test_a_symbol_with_no_size_ends_at_the_next_symbol_or_with_its_section() {
    gcc -O1 "$INPUTS/chain.c" "$INPUTS/labels.S" -o whole
    objcopy --strip-symbol=hidden_helper whole app
    assert_frames app "$(get_symbol_address app no_size 2)" no_size
    assert_frames app "$(get_symbol_address app no_type)" no_type
    assert_frames app "$(get_symbol_address whole hidden_helper)" '\?\?'
    assert_frames app "$(get_symbol_address app _fini "$(get_section_field app .fini Size)")" '\?\?'
    assert_frames app 0x900000 '\?\?'
}

test_a_label_at_the_end_of_a_section_names_the_section_that_starts_there() {
    printf '%s\n' '.section .one, "ax"' 'start: nop' 'end:' '.section .two, "ax"' nop nop >ends.s
    cross_compile x86_64-linux-gnu -static -Wl,-e,0 ends.s -o app
    assert_frames app "$(get_symbol_address app end 1)" end
    assert_frames app "$(get_symbol_address app end 2)" '\?\?'
}

test_a_local_symbol_has_the_file_that_precedes_it_in_the_table() {
    gcc "$INPUTS/chain.c" -o app
    printf '%s\n' "$(get_symbol_address app frame_dummy)" "$(get_symbol_address app outer)" >requests
    assert_equal "$(symdex lookup --json app <requests | jq -c '.Symbol[0].FileName')" $'"crtstuff.c"\n""'
}

# Makes `app`, in which only MiniDebugInfo has `outer`.
build_with_mini_debug_info() {
    gcc -g -O2 "$INPUTS/chain.c" -Wl,--export-dynamic-symbol=main -o whole
    objcopy --only-keep-debug -S --keep-symbol=outer whole mini
    xz -0 mini
    objcopy -S --add-section .gnu_debugdata=mini.xz whole app
}

test_mini_debug_info_is_merged_with_the_dynamic_symbols() {
    build_with_mini_debug_info
    assert_frames app "$(get_symbol_address whole outer 1)" outer
    assert_frames app "$(get_symbol_address whole main 1)" main
}

test_corrupt_mini_debug_info_is_an_error() {
    build_with_mini_debug_info
    head -c 100 mini.xz >cut.xz
    echo text | xz -0 >text.xz
    head -c 257M /dev/zero | xz -0 >huge.xz
    for corruption in 'cut:xz stream is broken' 'text:not an ELF' 'huge:limit of 256 MiB'; do
        objcopy --add-section .gnu_debugdata="${corruption%:*}.xz" whole app
        assert_rejected app
        assert_matches "$err" "app: \.gnu_debugdata.*${corruption#*:}"
    done
}

test_a_name_outside_the_string_table_is_an_error() {
    gcc -g "$INPUTS/chain.c" -o app
    write_bytes app $(($(get_section_field app .symtab Offset) + 24)) '\xff\xff\xff\x7f'
    assert_rejected app
    assert_contains "$err" 'symbol 1 lies outside its string table'
}

test_compressed_symbol_tables_are_read() {
    gcc -O2 "$INPUTS/chain.c" -o whole
    eu-elfcompress --force -t zlib -n .symtab -n .strtab whole -o app
    assert_frames app "$(get_symbol_address whole outer)" outer
}

# assert_plt_stub_names FILE: wherever main calls an import, the stub has the import's name.
assert_plt_stub_names() {
    local targets
    targets=$(llvm-objdump-22 -d --no-show-raw-insn --disassemble-symbols=main "$1" |
        awk '$2 ~ /^(callq?|bl)$/ { print $3 }')
    for offset in 0 5; do
        assert_equal "$(for target in $targets; do
            lookup_frames "$1" "$(printf '%x' $((target + offset)))"
        done | paste -sd' ')" 'puts@plt putchar@plt atoi@plt'
    done
}

test_plt_stubs_are_named_on_x86_64() {
    for flags in -fuse-ld={bfd,gold,lld} -Wl,-z,now '-fno-pie -no-pie' \
        '-fcf-protection -Wl,-z,ibtplt' '-fcf-protection -fuse-ld=lld -Wl,-z,force-ibt'; do
        echo "$flags"
        gcc -fno-builtin $flags "$INPUTS/imports.c" -o app
        assert_plt_stub_names app
    done
}

test_plt_stubs_are_named_on_aarch64() {
    for flags in -Wl,-z,lazy -Wl,-z,force-bti -Wl,-z,pac-plt -mbig-endian \
        -Wl,--section-start=.got.plt=0x8000,--section-start=.plt=0x900000; do
        echo "$flags"
        cross_compile aarch64-linux-gnu -fno-builtin -fPIC -shared "$flags" "$INPUTS/imports.c" -o app
        assert_plt_stub_names app
    done
}

test_the_low_bit_of_a_thumb_or_micromips_function_is_no_part_of_its_address() {
    for flags in thumbv7m-none-eabi 'mipsel-linux-gnu -mmicromips -G0 -fno-pic -mno-abicalls'; do
        cross_compile $flags -g -O1 -static -Wl,-e,main "$INPUTS/chain.c" -o app
        llvm-objcopy-22 --strip-debug app bare
        run 0 symdex convert --allow-incomplete bare
        for name in outer main; do
            address=$(printf '%x' $(($(get_symbol_address app $name) & ~1)))
            assert_frames bare.symdex "$address" $name
            assert_frames app "$(printf '%x' $((0x$address + 2)))" "(.* < )?$name chain.c:[0-9]+"
        done
    done
}

test_mapping_symbols_and_assembler_labels_are_not_names() {
    printf '%s\n' 'whole: nop' '.word 0' '.Linside: nop' '.word .Linside' >mixed.s
    for target in armv7a-none-eabi thumbv7m-none-eabi aarch64-none-elf riscv64-none-elf; do
        cross_compile $target -c -Wa,-L mixed.s -o app
        assert_matches "$(llvm-nm-22 --special-syms app)" '[$]d.*Linside'
        for offset in 0 4 8; do assert_frames app $offset whole; done
    done
}

test_aarch64_tags_are_no_part_of_an_address() {
    cross_compile aarch64-linux-android30 -g -O1 -fsanitize=hwaddress -c "$INPUTS/chain.c"
    ld.lld-22 -e main -pie --unresolved-symbols=ignore-all chain.o -o app
    tagged=$(get_symbol_address app tally)
    assert test $((tagged >> 56)) != 0
    for address in "$tagged" "$(printf '0x%x' $((tagged & (1 << 56) - 1)))"; do
        assert_equal "$("$COMPAT/llvm-symbolizer" --obj=app "DATA $address" | sed -n 1p)" tally
    done
    assert_frames app "$(printf '%x' $(($(get_symbol_address app outer) | 0x5a << 56)))" 'outer chain.c:9'
}

# lld cannot link ppc64's first ABI, so it links the descriptors as the second, and the flag is reset.
link_descriptors() {
    cross_compile powerpc64-linux-gnu -g -static -Wl,-e,0,--build-id "$INPUTS/descriptors.S" -o app
    write_bytes app 51 '\1'
    code=$(find_instruction app nop)
}

test_ppc64_descriptors_resolve_to_the_code() {
    link_descriptors
    assert_frames app "$code" 'alpha descriptors.S:[0-9]+'
    assert_frames app "$(printf '%x' $((code + 16)))" 'beta descriptors.S:[0-9]+'
}

test_ppc64_descriptors_in_the_binary_serve_the_symbols_of_its_debug_file() {
    link_descriptors
    llvm-objcopy-22 --only-keep-debug app app.debug
    llvm-objcopy-22 --strip-all app
    assert_converts app
    assert_frames app "$(printf '%x' $((code + 16)))" 'beta descriptors.S:[0-9]+'
}

test_ppc64_descriptors_are_relocated_in_an_object_file() {
    cross_compile powerpc64-linux-gnu -mabi=elfv1 -O1 -c "$INPUTS/calls.c" -o app
    assert_frames app 0 callee
    assert_frames app "$(find_instruction app 'li 3, 4')" caller
}

test_more_than_65535_sections_are_read() {
    awk 'BEGIN { for (i = 0; i < 66000; i++) printf ".section .s%d, \"ax\"\nf%d: nop\n", i, i }' >many.s
    gcc -g -O2 -S "$INPUTS/chain.c"
    sed 's/^\t\.text$/.section .last, "ax"/' chain.s >>many.s
    as many.s -o app
    assert_converts app
    assert_equal "$("$COMPAT/addr2line" -f -j .s65999 -e app 0 | sed -n 1p)" f65999
    assert_equal "$("$COMPAT/addr2line" -fs -j .last -e app 0)" $'leaf\nchain.c:3'
}

run_tests "$@"
