#!/bin/bash
# symdex_convert_file when each request for memory, a thread or a descriptor fails in turn.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

GENERATE=$BUILD/tools/bench/generate

# fail_each_request INPUT [OPTION...]: the options are those of tests/faults/convert.c.
fail_each_request() {
    symdex convert -q "$1" -o expected.symdex --force
    run 0 "$BUILD/tests/faults/convert" "$1" expected.symdex "${@:2}"
    echo "$*: $out"
    assert_nonzero heap descriptor error
}

# assert_nonzero COUNTER...: of the last fail_each_request.
assert_nonzero() {
    local counter
    for counter; do assert_matches "$out" "\\b$counter=[1-9]"; done
}

# generate_input COMPRESSION: the types make it large enough for a second thread.
generate_input() {
    local types=200000
    [[ $1 != zstd ]] || types=480000
    "$GENERATE" input "$1" units=6 functions=3 "types=$types" cross=1 >/dev/null
}

test_one_thread_reads_plain_zlib_and_zstd_sections() {
    local compression
    for compression in none zlib zstd; do
        generate_input "$compression"
        fail_each_request input
    done
}

test_two_threads_read_plain_zlib_and_zstd_sections() {
    local compression
    for compression in none zlib zstd; do
        generate_input "$compression"
        fail_each_request input -j2
        assert_nonzero thread
    done
}

test_a_failure_that_persists_is_reported() {
    generate_input zlib
    fail_each_request input -j2 -p
}

test_a_mapping_fails_to_grow() {
    [[ -z $SANITIZED ]] || skip "a sanitized build allocates only from the heap"
    "$GENERATE" input none units=1 functions=1 rows=6000 >/dev/null
    fail_each_request input
    assert_nonzero mapping remapping
}

test_split_dwarf_is_not_dropped() {
    clang-22 -g -O2 -gsplit-dwarf -Wl,--build-id "$TESTDATA/consumer/app.c" -o app
    fail_each_request app
    fail_each_request app -i
    llvm-dwp-22 -e app -o app.dwp
    rm ./*.dwo
    fail_each_request app
    fail_each_request app -i
}

test_two_threads_read_split_dwarf() {
    seq -f 'struct type_%g { int first, second; };' 4000 >types.c
    gcc -g -fno-eliminate-unused-debug-types -c types.c
    echo 'int get_zero(void) { return 0; }' >zero.c
    build_app app zero.c types.o -gsplit-dwarf
    fail_each_request app -j2 -i
    assert_nonzero thread
}

test_a_debug_file_and_a_dwz_supplement_are_not_dropped() {
    build_app app
    build_app other
    dwz -m shared.debug app other
    split_debug app app.debug
    fail_each_request app
    fail_each_request app -i
}

test_a_binary_without_a_build_id_and_an_object_file() {
    build_app app -Wl,--build-id=none
    split_debug app app.debug
    fail_each_request app -i
    gcc -g -O2 -c "$TESTDATA/consumer/app.c"
    fail_each_request app.o -i
}

test_compressed_files_and_mini_debug_info() {
    build_app app
    xz -0k app
    fail_each_request app.xz
    assert_nonzero temporary_file
    objcopy --strip-debug app symbols
    xz -0 symbols
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-section .gnu_debugdata=symbols.xz --add-gnu-debuglink=app.debug app
    fail_each_request app -i
}

test_a_webassembly_module() {
    clang-22 --target=wasm32 -g -O2 -nostdlib -Wl,--no-entry,--export-all "$TESTDATA/consumer/app.c" -o app.wasm
    fail_each_request app.wasm
}

test_every_page_is_spilled() {
    generate_input zlib
    fail_each_request input -s
    assert_nonzero temporary_file
    fail_each_request input -s -j2
    assert_nonzero temporary_file thread
}

test_a_conversion_past_the_ceiling_fails_at_sampled_requests() {
    "$GENERATE" input none units=100 functions=5 rows=2000 >/dev/null
    fail_each_request input -m $((8 << 20)) -n 397
    assert_nonzero temporary_file
}

run_tests "$@"
