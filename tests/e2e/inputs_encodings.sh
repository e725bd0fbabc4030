#!/bin/bash
# How sections are stored, and what the index must not depend on.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

METHODS=(zlib zlib-gnu zstd)

# Enough units for every thread, and sections that span many chunks of a stream.
setup_file() {
    awk 'BEGIN {
        print "static volatile int tally;"
        print "static inline __attribute__((always_inline)) void leaf(int n) { tally = n; }"
        for (i = 0; i < 400; i++)
            printf "__attribute__((used)) static void function_%d(int n) { leaf(n + %d); }\n", i, i
    }' >many.c
    gcc -g -O1 -c many.c
    local objects=()
    for _ in {1..60}; do objects+=(many.o); done
    gcc -g -O2 -Wl,--build-id "${objects[@]}" "$INPUTS/chain.c" -o plain
    for method in "${METHODS[@]}"; do objcopy --compress-debug-sections="$method" plain "$method"; done
    # lld cuts a section of over 1 MiB into several frames.
    assert test "$(get_section_field plain .debug_info Size)" -gt $((2 << 20))
    for method in none zlib zstd; do
        clang-22 -g -O2 -fuse-ld=lld -Wl,--build-id=0x1234abcd,--compress-debug-sections=$method \
            "${objects[@]}" "$INPUTS/chain.c" -o lld-$method
    done
}

test_each_compression_gives_the_same_bytes() {
    assert_converts_like_llvm plain plain 101
    for method in "${METHODS[@]}"; do
        assert_converts "$method"
        assert cmp plain.symdex "$method.symdex"
    done
}

test_sections_of_many_frames_give_the_same_bytes() {
    assert_converts lld-none lld-zlib lld-zstd
    assert cmp lld-none.symdex lld-zlib.symdex
    assert cmp lld-none.symdex lld-zstd.symdex
    assert_frames lld-zstd "$(get_symbol_address lld-zstd outer)" "$CHAIN"
}

test_compressed_sections_are_read_in_32_bit_big_endian_files() {
    for method in zlib zstd; do
        cross_compile powerpc-linux-gnu -g -O2 -static -Wl,-e,main,--unresolved-symbols=ignore-all \
            -Wl,--compress-debug-sections=$method "$INPUTS"/matrix/*.c -o app
        assert_converts_like_llvm app
    done
}

test_any_number_of_threads_gives_the_same_bytes() {
    g++ -g -O2 -flto "$INPUTS"/matrix/*.cc -o lto
    for file in plain zlib lto; do
        assert_converts $file -j1 -o one.symdex
        for jobs in 2 4 17; do
            assert_converts $file -j$jobs -o several.symdex
            assert cmp one.symdex several.symdex
        done
    done
}

test_the_path_and_the_time_of_the_input_do_not_matter() {
    mkdir elsewhere
    cp plain elsewhere/renamed
    touch -d 2001-01-01 elsewhere/renamed
    assert_converts plain elsewhere/renamed
    assert cmp plain.symdex elsewhere/renamed.symdex
}

test_results_are_the_same_with_the_binary_deleted() {
    g++ -g -O2 "$INPUTS"/matrix/*.cc -o app
    assert_converts app
    list_code_addresses app >addresses.txt
    mkdir away
    mv app away/reference
    assert_matches_llvm app.symdex addresses.txt away/reference
    assert_matches_llvm app.symdex addresses.txt away/reference --functions=short --relativenames
}

test_a_corrupt_stream_is_an_error_that_names_its_section() {
    for method in "${METHODS[@]}"; do
        for name in info line abbrev str; do
            section=.debug_$name
            [[ $method == zlib-gnu ]] && section=.zdebug_$name
            echo "$method $section"
            cp "$method" app
            # Linkers give zstd no checksum, so only damage to a frame's header is sure to show.
            offset=24
            [[ $method == zstd ]] || offset=$(($(get_section_field app $section Size) / 2))
            write_bytes app $(($(get_section_field app $section Offset) + offset)) "$(printf '\\xff%.0s' {1..32})"
            assert_rejected app
            assert_matches "$method: $err" 'app.*debug_[a-z]+.*0x[0-9a-f]+'
        done
    done
}

test_a_wrong_decompressed_size_is_an_error() {
    for size in '\x10\0\0\0' '\0\0\0\x7f'; do
        for method in zlib zstd; do
            cp $method app
            write_bytes app $(($(get_section_field app .debug_info Offset) + 8)) "$size"
            assert_rejected app
            assert_contains "$err" .debug_info
        done
    done
}

test_an_unknown_compression_is_an_error() {
    write_bytes zlib "$(get_section_field zlib .debug_info Offset)" '\x09'
    assert_rejected zlib
    assert_matches "$err" '\.debug_info.*compress'
}

test_a_truncated_file_is_an_error() {
    size=$(stat -c %s zlib)
    for kept in 3 40 64 1000 $((size / 2)) $((size - 1)); do
        head -c $kept zlib >app
        assert_rejected app
        assert_contains "$err" app
    done
}

test_other_kinds_of_file_are_named() {
    ar rc archive many.o
    clang-22 --target=x86_64-windows-msvc -g -gcodeview -c "$INPUTS/chain.c" -o chain.obj
    lld-link-22 -entry:main -debug -pdb:pdb -out:pe.exe chain.obj
    cp plain core
    write_bytes core 16 '\x04'
    for kind in 'archive:an archive' 'pe.exe:only the PDB file' 'pdb:PDB file' 'core:a core file' \
        'many.c:not an ELF'; do
        assert_rejected "${kind%:*}"
        assert_contains "$err" "${kind#*:}"
    done
}

run_tests "$@"
