#!/bin/bash
# An ID finds an index, and the binary's content confirms it: in sidecars, the cache and `verify`.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

CONSTANT_ID=-Wl,--build-id=0xdeadbeef
NO_ID=-Wl,--build-id=none

# build_variant OUTPUT SED_SCRIPT [FLAG...]: variants differ only by the edit.
build_variant() {
    sed "$2" >program.c <<'END'
const char greeting[] = "hello";
int compute(int x) { return x + 1000; }
static int helper(int x) { return x + 2000; }
int main(int argc, char **argv) { return compute(argc) + helper(argc); }
END
    gcc -g -O0 program.c -o "$1" "${@:3}"
}

get_compute_frames() {
    lookup_frames "$1" "$(get_symbol_address "$1" compute)" "${@:2}"
}

# assert_sidecar_rejected BINARY MISMATCH
assert_sidecar_rejected() {
    run 1 symdex verify "$1"
    assert_contains "$err" "another build of $1 (the $2 differs)"
}

test_a_sidecar_of_another_program_with_the_same_id_is_rejected() {
    build_variant app '' "$CONSTANT_ID"
    symdex convert app
    build_variant app 's/x + 1000/x * x + 1000/' "$CONSTANT_ID"
    assert_sidecar_rejected app 'section layout'
    build_variant app 's/1000/1001/' "$CONSTANT_ID"
    assert_sidecar_rejected app code
    run 1 symdex verify app.symdex --against app
    assert_contains "$err" 'the code differs'
    build_variant app '1s/^/\n/' "$CONSTANT_ID"
    assert_sidecar_rejected app 'line table'
    assert_equal "$(get_compute_frames app)" 'compute program.c:3'
}

test_verify_compares_the_code_that_a_lookup_does_not_sample() {
    local padding='1i__asm__(".text; .fill 5000, 1, 0x90; .byte MARKER; .fill 400000, 1, 0x90");'
    build_variant app "${padding/MARKER/1}" "$CONSTANT_ID"
    symdex convert app
    build_variant app "${padding/MARKER/2}" "$CONSTANT_ID"
    assert_sidecar_rejected app code
    run 0 run_traced -e trace=pread64 -P "$PWD/app" symdex lookup app main
    assert test "$(awk '{ total += $NF } END { print total }' trace)" -lt 65536
}

test_a_binary_without_a_section_table_is_confirmed_through_its_segments() {
    build_variant app '' "$CONSTANT_ID"
    symdex convert app
    llvm-objcopy-22 --strip-sections app
    run 0 symdex verify app
    build_variant app 's/1000/1001/' "$CONSTANT_ID"
    llvm-objcopy-22 --strip-sections app
    assert_sidecar_rejected app code
}

test_an_index_of_a_debug_file_is_confirmed_by_its_layout() {
    build_variant app '' "$CONSTANT_ID"
    objcopy --only-keep-debug app debug-only
    symdex convert debug-only -o app.symdex
    run 0 symdex verify app
    build_variant app 's/x + 1000/x * x + 1000/' "$CONSTANT_ID"
    assert_sidecar_rejected app 'section layout'
}

test_an_index_without_a_fingerprint_is_confirmed_by_its_section_table() {
    cp "$TESTDATA/golden/area.symdex" .
    local size
    for size in 7 8; do
        echo ".fill $size, 1, 0x90" | clang-22 --target=x86_64-linux-gnu -x assembler -c - -o area.o
        ld.lld-22 --build-id=0x12345678 -e 0 -Ttext=0x201170 --image-base=0x200000 area.o -o area
        if ((size == 7)); then
            run 0 symdex verify area
        else
            assert_sidecar_rejected area 'section layout'
        fi
    done
}

test_harmless_changes_keep_a_sidecar_with_the_binarys_own_segments() {
    local id change address base
    for id in -Wl,--build-id "$NO_ID"; do
        build_variant original '' -no-pie -rdynamic "$id"
        symdex convert --force original -o app.symdex
        address=$(get_symbol_address original compute)
        for change in strip 'strip -g' 'strip -x' llvm-strip-22 'objcopy --add-section .extra=program.c' \
            "patchelf --set-rpath /$(printf 'x%.0s' {1..5000})"; do
            cp original app
            $change app
            run 0 symdex verify app
            base=$(readelf -lW app | awk '$1 == "LOAD" && !seen++ { print $3 }')
            assert_equal "$(lookup_frames app "$address" --base "$base" 2>&1)" 'compute program.c:2'
        done
    done
}

test_without_an_id_everything_that_strip_left_is_compared() {
    local edit mismatch flags
    while IFS='|' read -r edit mismatch flags; do
        build_variant app '' "$NO_ID" ${flags:+"$flags"}
        symdex convert --force app
        build_variant app "$edit" "$NO_ID" ${flags:+"$flags"}
        strip -g app
        assert_sidecar_rejected app "$mismatch"
    done <<'END'
s/hello/howdy/|data|
s/compute/renamed/|symbol table|
s/helper/worker/|symbol table|
s/compute/renamed/|dynamic symbol table|-rdynamic
END
    build_variant app '' "$NO_ID"
    split_debug app app.debug
    symdex convert --force app
    build_variant app '1s/^/\n/' "$NO_ID"
    split_debug app app.debug
    assert_sidecar_rejected app 'debug link CRC'
}

test_programs_with_one_id_share_no_cache_entry() {
    build_variant first '' "$CONSTANT_ID"
    build_variant second 's/compute/renamed/' "$CONSTANT_ID"
    build_variant third 's/1000/1001/' "$CONSTANT_ID"
    local address
    address=$(get_symbol_address first compute)
    assert_equal "$(lookup_frames first "$address")" 'compute program.c:2'
    assert_equal "$(lookup_frames_by_id deadbeef "$address")" 'compute program.c:2'
    assert_equal "$(lookup_frames second "$address")" 'renamed program.c:2'
    symdex lookup third "$address"
    run 1 symdex lookup --build-id deadbeef "$address"
    assert_contains "$err" 'different programs in the cache have build ID deadbeef'
}

test_a_partly_stripped_copy_does_not_replace_the_entry_of_the_full_binary() {
    build_app app
    local address
    address=$(get_inlined_address app)
    objcopy -R .debug_info -R .debug_abbrev app lines-only
    for binary in lines-only app lines-only; do symdex lookup "$binary" "$address"; done
    assert_equal "$(lookup_frames app "$address")" "$EXPECTED_FRAMES"
    assert_equal "$(lookup_frames_by_id "$(get_build_id app)" "$address")" "$EXPECTED_FRAMES"
}

test_a_cache_entry_follows_its_debug_file() {
    # The padding makes the debug file large enough for its hash to be memoized.
    head -c 200000 /dev/zero >padding
    build_variant app '' "$CONSTANT_ID"
    objcopy --add-section .debug_padding=padding app
    split_debug app app.debug
    wait_for_timestamp_tick
    assert_equal "$(get_compute_frames app)" 'compute program.c:2'
    run 0 run_traced -e trace=pread64 -P "$PWD/app.debug" symdex lookup app main
    assert test "$(awk '{ total += $NF } END { print total }' trace)" -lt 65536
    cp -p app.debug original
    sed 's/program\.c/changed.c/g' original >app.debug
    touch -r original app.debug
    assert_equal "$(get_compute_frames app)" 'compute changed.c:2'
}

test_a_cache_entry_follows_its_supplement() {
    build_variant app '' -Wl,--build-id
    build_variant other 's/1000/1001/' -Wl,--build-id
    dwz -m shared.debug app other
    assert_equal "$(get_compute_frames app)" 'compute program.c:2'
    sed -i s/compute/renamed/ shared.debug
    assert_contains "$(symdex llvm-symbolizer --functions=short --obj=app "$(get_symbol_address app compute)")" renamed
}

test_a_cache_entry_follows_its_split_dwarf() {
    local split_file
    for split_file in app.dwo app.dwp; do
        build_app app -gsplit-dwarf -gdwarf-4 -gz=none
        [[ $split_file == *.dwo ]] || { llvm-dwp-22 -e app -o app.dwp && rm app.dwo; }
        assert_equal "$(lookup_frames app "$(get_inlined_address app)")" "$EXPECTED_FRAMES"
        sed -i 's/add\x00/sum\x00/' "$split_file"
        assert_equal "$(lookup_frames app "$(get_inlined_address app)")" "${EXPECTED_FRAMES/add/sum}"
        rm "$split_file"
        assert_equal "$(lookup_frames app "$(get_inlined_address app)")" "${EXPECTED_FRAMES/add/sum}"
    done
}

test_adding_cache_entries_below_the_cap_does_not_scan_the_directory() {
    build_variant app '' -Wl,--build-id
    symdex lookup app main
    for i in {1..20}; do
        { cat app && echo "$i"; } >"copy$i"
        echo "copy$i 0"
    done >requests
    run 0 run_traced -e trace=getdents64 -P "$(get_cache_directory)" symdex llvm-symbolizer <requests
    assert_equal "$(list_cache_entries | wc -l) $(grep -c getdents64 trace || true)" '21 0'
}

test_removing_symbols_or_sections_keeps_a_sidecar() {
    local id change address
    for id in -Wl,--build-id "$NO_ID"; do
        build_variant original '4aint alias(int) __attribute__((alias("compute")));' "$id"
        symdex convert --force original -o app.symdex && cp app.symdex before
        address=$(get_symbol_address original helper)
        for change in 'strip -K main' 'strip -K alias' 'strip -g -N compute' 'objcopy -g -L compute' \
            'objcopy -g -G main' 'strip -R .eh_frame -R .eh_frame_hdr' 'objcopy -g --add-symbol label=.text:0'; do
            cp original app
            $change app
            run 0 symdex verify app
            assert_equal "$(lookup_frames app "$address" 2>&1)" 'helper program.c:3'
            run 0 symdex convert --allow-incomplete app
            assert cmp app.symdex before
        done
    done
}

test_an_index_with_fewer_aliases_than_its_binary_is_accepted() {
    build_variant app '4astatic int alias(int) __attribute__((used, alias("compute")));' -rdynamic "$CONSTANT_ID"
    strip app -o stripped
    symdex convert --allow-incomplete stripped -o app.symdex
    run 0 symdex verify app
}

test_a_renamed_function_makes_a_sidecar_stale() {
    local functions
    for functions in '' "$(printf 'int f%d(void) { return 0; } ' {1..1000})"; do
        build_variant app "\$a$functions;" "$CONSTANT_ID"
        symdex convert app
        wait_for_timestamp_tick
        build_variant app "s/compute/renamed/; \$a$functions;" "$CONSTANT_ID"
        assert_equal "$(lookup_frames app "$(get_symbol_address app renamed)")" 'renamed program.c:2'
        touch app.symdex
        assert_sidecar_rejected app 'symbol table'
    done
}

test_a_compressed_line_table_is_compared() {
    local compression
    for compression in zlib zlib-gnu zstd; do
        build_variant app '' "$CONSTANT_ID"
        symdex convert app
        objcopy --compress-debug-sections="$compression" app
        run 0 symdex verify app
        build_variant app '1s/^/\n/' "$CONSTANT_ID"
        objcopy --compress-debug-sections="$compression" app
        assert_sidecar_rejected app 'line table'
        assert_equal "$(get_compute_frames app)" 'compute program.c:3'
    done
}

test_an_index_of_a_debug_file_is_confirmed_by_the_dynamic_symbols() {
    local functions
    functions=$(printf 'int old%d(void) { return 0; } ' {10..99})
    build_variant app "\$a$functions" -rdynamic "$CONSTANT_ID"
    objcopy --only-keep-debug app debug-only
    symdex convert debug-only -o app.symdex
    strip app
    run 0 symdex verify app
    build_variant app "\$a${functions//old/new}" -rdynamic -s "$CONSTANT_ID"
    run 0 symdex lookup app 0
    assert_contains "$err" 'the symbol table differs'
}

test_a_debug_file_of_another_program_with_the_same_id_is_refused() {
    local edit mismatch flags
    build_variant app '' -rdynamic "$CONSTANT_ID"
    strip app
    while IFS='|' read -r edit mismatch flags; do
        build_variant other "$edit" -rdynamic "$CONSTANT_ID"
        objcopy ${flags:+"$flags"} other
        run 1 symdex convert app --debug-file other
        assert_contains "$err" "other is from another build with the same ID (the $mismatch differs)"
    done <<'END'
s/1000/1001/|code|
s/compute/renamed/|symbol table|--only-keep-debug
s/hello/hello!/|size of the data|--only-keep-debug
END
}

test_the_debug_link_crc_chooses_between_debug_files_with_one_id() {
    build_variant other '1s/^/\n/' "$CONSTANT_ID"
    mkdir -p debug/.build-id/de
    objcopy --only-keep-debug other debug/.build-id/de/adbeef.debug
    build_variant app '' "$CONSTANT_ID"
    split_debug app app.debug
    assert_equal "$(lookup_frames app "$(get_symbol_address other compute)" --debug-file-directory debug)" \
        'compute program.c:2'
}

run_tests "$@"
