#!/bin/bash
# PE images with DWARF, from MinGW's gcc, clang with lld, and Go.
. "$(dirname "$0")/lib_inputs.sh"

MINGW=x86_64-w64-mingw32

# build_pe COMPILER ARCH OUTPUT ARGUMENT...: links without a C library, so every function is a fixture's.
build_pe() {
    local compiler=("$2-w64-mingw32-gcc") entry=start
    [[ $1 == gcc ]] || compiler=(clang-22 "--target=$2-w64-mingw32" -fuse-ld=lld)
    [[ $1-$2 != gcc-i686 ]] || entry=_start
    "${compiler[@]}" -g -O2 -Dmain=start -nostdlib "-Wl,--entry=$entry" "${@:4}" -o "$3"
}

setup_file() {
    build_pe gcc x86_64 app.exe "$INPUTS/chain.c"
    find_instruction app.exe 'add.*0x1234' >address
}

# list_located_addresses FILE [STEP]
list_located_addresses() {
    local size start
    read -r size start < <(llvm-objdump-22 -h "$1" | awk '$2 == ".text" { print $3, $4 }')
    seq $((0x$start)) "${2:-1}" $((0x$start + 0x$size - 1)) >addresses.txt
    # LLVM has no line for the padding after a function.
    llvm-symbolizer-22 --output-style=JSON --obj="$1" <addresses.txt |
        jq -r 'select(.Symbol[0].FileName != "").Address' >located.txt
    mv located.txt addresses.txt
}

assert_inline_chain() {
    assert_frames "$1" "$(<address)" "$CHAIN" "${@:2}"
}

# read_u32 FILE OFFSET
read_u32() {
    od -An -tu4 -j "$2" -N4 "$1" | tr -d ' '
}

test_optimized_cxx_agrees_with_llvm_and_libdw() {
    for toolchain in gcc:x86_64 gcc:i686 clang:x86_64 clang:i686; do
        local target=${toolchain#*:}-w64-mingw32
        local compiler=("$target-g++")
        [[ $toolchain == gcc:* ]] || compiler=(clang++-22 "--target=$target" -fuse-ld=lld
            "-L$(dirname "$("$target-g++" -print-libgcc-file-name)")")
        "${compiler[@]}" -g -O2 "$INPUTS"/matrix/*.cc -o cxx.exe
        assert_converts cxx.exe --force
        list_located_addresses cxx.exe
        # LLVM's raw names for 32-bit x86 keep their decoration.
        [[ $toolchain == *:i686 ]] || assert_matches_llvm cxx.exe addresses.txt
        assert_matches_llvm cxx.exe addresses.txt cxx.exe --functions=short
        run 0 symdex verify cxx.exe.symdex --against cxx.exe
    done
}

test_a_library_of_the_mingw_runtime_agrees_with_llvm() {
    cp "$("$MINGW-gcc" -print-file-name=libssp-0.dll)" ssp.dll
    assert_converts ssp.dll
    list_located_addresses ssp.dll 3
    assert_matches_llvm ssp.dll addresses.txt
}

test_calling_conventions_are_no_part_of_a_name() {
    printf '%s\n' 'int __stdcall first(int a) { return a; }' 'int __fastcall second(int a) { return -a; }' \
        'int __vectorcall third(int a) { return ~a; }' 'int main(void) { return 4; }' >conventions.c
    build_pe clang i686 conventions.exe conventions.c
    for pair in _first@4:first @second@4:second third@@4:third _start:start; do
        assert_frames conventions.exe "$(get_symbol_address conventions.exe "${pair%:*}")" \
            "${pair#*:} conventions.c:[1-4]"
    done
}

test_a_sidecar_serves_the_stripped_file_and_no_other_build() {
    assert_converts app.exe
    cp app.exe unstripped.exe
    for strip in "$MINGW-strip" "$MINGW-strip -g" "$MINGW-strip -x" llvm-strip-22; do
        $strip unstripped.exe -o app.exe
        assert_inline_chain app.exe
    done
    build_pe gcc x86_64 app.exe "$INPUTS/chain.c" -O0 -s
    run 1 symdex verify app.exe
}

test_a_debug_link_is_followed_and_its_crc_is_checked() {
    for objcopy in "$MINGW-objcopy" llvm-objcopy-22; do
        $objcopy --only-keep-debug app.exe app.dbg
        $objcopy --strip-all --add-gnu-debuglink=app.dbg app.exe stripped.exe
        assert_converts stripped.exe --force
        assert_inline_chain stripped.exe.symdex
    done
    echo >>app.dbg
    assert_rejected stripped.exe
    assert_contains "$err" 'app.dbg is from another build (its CRC'
}

test_the_codeview_guid_is_the_build_id_of_stores_and_debug_directories() {
    local id=00112233445566778899aabbccddeeff
    build_pe gcc x86_64 app.exe "$INPUTS/chain.c" "-Wl,--build-id=0x$id"
    assert_converts app.exe --store store
    mkdir -p debug/.build-id/00
    "$MINGW-objcopy" --only-keep-debug app.exe "debug/.build-id/00/${id:2}.debug"
    "$MINGW-strip" app.exe
    SYMDEX_PATH=store assert_inline_chain app.exe
    assert_converts app.exe --debug-file-directory=debug
    run 0 symdex info app.exe.symdex
    assert_matches "$out" "PE, x86_64, 64-bit.*build ID +$id"
}

test_relative_and_run_time_addresses_count_from_the_image_base() {
    local rva=$(($(<address) - 0x140000000))
    echo "$rva" >addresses.txt
    assert_matches_llvm app.exe addresses.txt app.exe --relative-address --functions=short
    assert_frames app.exe "$(printf %#x $((0x7ff612340000 + rva)))" "$CHAIN" --base=0x7ff612340000
}

test_an_export_ends_at_the_next_function() {
    printf '%s\n' 'int hidden(int);' '__declspec(dllexport) int shown(int a) { return hidden(a) + 1; }' \
        '__attribute__((noinline)) int hidden(int a) { return a ? shown(a - 1) * a : 2; }' \
        'int main(void) { return 0; }' >exports.c
    build_pe clang x86_64 full.dll -shared exports.c
    llvm-strip-22 full.dll -o exports.dll
    assert_frames exports.dll "$(get_symbol_address full.dll shown 2)" shown
    assert_frames exports.dll "$(get_symbol_address full.dll hidden 2)" '|\?\?'
}

test_variables_and_gsym_agree_with_llvm() {
    request="DATA $(get_symbol_address app.exe tally)"
    assert_equal "$("$COMPAT/llvm-symbolizer" --obj=app.exe "$request" | sed -n 1p)" tally
    run 0 symdex convert --gsym app.exe -o app.gsym
    assert_matches "$(llvm-gsymutil-22 app.gsym --address="$(<address)")" 'leaf.*chain.c:3.*mid.*outer'
}

test_the_compressed_dwarf_of_a_go_program_is_read() {
    GOFLAGS='' GOOS=windows GOARCH=amd64 go build -o gopher.exe "$INPUTS/chain.go"
    assert_converts gopher.exe
    assert_frames gopher.exe "$(find_instruction gopher.exe 'add.*main.tally' main.outer)" \
        'main.leaf chain.go:6 < main.mid chain.go:10 < main.outer chain.go:16'
    assert_contains "$(symdex info gopher.exe.symdex)" 'Go build ID'
}

test_malformed_headers_get_one_error_with_an_offset() {
    local header symbols
    header=$(read_u32 app.exe 60)
    symbols=$(read_u32 app.exe $((header + 12)))
    while read -r offset bytes expected; do
        cp app.exe bad.exe
        write_bytes bad.exe "$offset" "$bytes"
        assert_rejected bad.exe
        assert_matches "$err" "bad.exe.*$expected"
    done <<-END
		$header NE no PE signature at offset 0x
		$((header + 19)) \\x7f the COFF symbol table needs .* at offset $(printf %#x "$symbols")
		$((header + 24)) \\x07 the optional header at offset 0x.*magic 0x207
		$((header + 264)) /999999 the section table at offset 0x.*name /999999
		$((header + 264 + 15)) \\x7f the section table at offset 0x.*precedes
		$((header + 264 + 23)) \\x7f .text needs .* at offset 0x7f
	END
}

run_tests "$@"
