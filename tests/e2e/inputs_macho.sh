#!/bin/bash
# Mach-O files: thin and universal, with a dSYM bundle or with Go's own DWARF.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

# build_macho ARCH OUTPUT SOURCE... [OPTION...]: leaves the DWARF in OUTPUT.objects/.
build_macho() {
    mkdir "$2.objects"
    (cd "$2.objects" && clang-22 --target="$1-apple-macos12" -g -O1 -c "${@:3}")
    ld64.lld-22 -arch "$1" -platform_version macos 12.0 12.0 -undefined dynamic_lookup \
        "$2.objects"/*.o -o "$2"
}

setup_file() {
    build_macho arm64 app "$INPUTS/chain.c"
    dsymutil-22 app
}

# list_text_addresses THIN_FILE
list_text_addresses() {
    local size start
    read -r size start < <(llvm-objdump-22 -h "$1" | awk '$2 == "__text" { print $3, $4 }')
    seq $((0x$start)) $((0x$start + 0x$size - 1)) >addresses.txt
}

assert_inline_chain() {
    assert_converts "$@" -o found.symdex
    assert_frames found.symdex "$(find_instruction app 'add.*w8, w0')" "$CHAIN"
}

test_the_binary_the_bundle_and_the_file_inside_all_convert() {
    for file in app app.dSYM app.dSYM/Contents/Resources/DWARF/app; do assert_inline_chain $file; done
}

test_a_dsym_named_after_the_application_is_found() {
    mkdir -p Tool.app/Contents/MacOS
    cp app Tool.app/Contents/MacOS/tool
    mv app.dSYM Tool.app.dSYM
    assert_inline_chain Tool.app/Contents/MacOS/tool
}

test_a_stripped_binary_takes_its_symbols_from_the_dsym() {
    llvm-strip-22 app -o stripped
    mv app.dSYM stripped.dSYM
    assert_inline_chain stripped
    assert_equal "$("$COMPAT/llvm-symbolizer" --obj=stripped "DATA $(get_symbol_address app _tally)" | sed -n 1p)" tally
}

test_dwarf_that_is_still_in_the_objects_asks_for_dsymutil() {
    rm -r app.dSYM
    assert_rejected app
    assert_contains "$err" 'run dsymutil'
}

test_a_dsym_with_another_uuid_is_not_used() {
    address=$(find_instruction app 'add.*w8, w0')
    build_macho arm64 other "$INPUTS/chain.c" -Dtally=other
    dsymutil-22 other -o app.dSYM.new
    rm -r app.dSYM
    mv app.dSYM.new app.dSYM
    assert_rejected app
    assert_contains "$err" 'app.dSYM is from another build (its UUID'
    run 0 symdex convert --allow-incomplete app
    assert_frames app.symdex "$address" outer
}

test_each_slice_of_a_universal_file_agrees_with_llvm() {
    build_macho arm64 arm64 "$INPUTS"/matrix/*.cc -std=c++14 -gdwarf-4
    build_macho x86_64 x86_64 "$INPUTS"/matrix/*.cc -std=c++14 -gdwarf-5
    llvm-lipo-22 -create arm64 x86_64 -output both
    mkdir -p both.dSYM/Contents/Resources/DWARF
    dsymutil-22 --flat arm64 x86_64
    llvm-lipo-22 -create {arm64,x86_64}.dwarf -output both.dSYM/Contents/Resources/DWARF/both
    assert_converts both
    for arch in arm64 x86_64; do
        list_text_addresses $arch
        assert_matches_llvm both.$arch.symdex addresses.txt both --default-arch=$arch
        assert_matches_llvm both addresses.txt both --default-arch=$arch
        assert_converts both --arch=$arch -o chosen.symdex
        assert cmp chosen.symdex both.$arch.symdex
    done
    assert_rejected both --arch=i386
    assert_matches "$err" 'arm64.*x86_64|x86_64.*arm64'
}

test_object_files_hold_their_own_dwarf() {
    for target in arm64-apple-macos12 x86_64-apple-macos12 i386-apple-macos10.12; do
        clang-22 --target=$target -g -O1 -c "$INPUTS/matrix/ring.c"
        assert_converts ring.o
        list_text_addresses ring.o
        assert_matches_llvm ring.o addresses.txt ring.o --functions=short
        assert_frames ring.o 0 '(.* < )?ring_sum ring.c:[0-9]+'
    done
}

test_the_compressed_dwarf_of_a_go_program_is_read() {
    GOFLAGS='' GOOS=darwin GOARCH=amd64 go build -o gopher "$INPUTS/chain.go"
    assert_contains "$(llvm-objdump-22 -h gopher)" __zdebug_info
    assert_converts gopher
    assert_frames gopher "$(find_instruction gopher 'add.*main.tally')" \
        'main.leaf chain.go:6 < main.mid chain.go:10 < main.outer chain.go:16'
}

run_tests "$@"
