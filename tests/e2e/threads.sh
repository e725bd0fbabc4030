#!/bin/bash
# The threads of the converter and of `lookup`, and threads that share a handle. The `threads` preset
# runs this under ThreadSanitizer, whose reports fail the test.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_dialects.sh"

BENCH=$BUILD/tools/bench

# run_counting_threads STATUS COMMAND...: like `run`, and sets $thread_count to the number of threads
# that the command started. ThreadSanitizer starts its own, so compare with a single-threaded run.
run_counting_threads() {
    run "$1" run_traced --seccomp-bpf -e trace=clone,clone3 "${@:2}"
    thread_count=$(grep -c CLONE_THREAD trace || true)
}

# assert_deterministic_output FILE: more jobs start more threads, and write the same index.
assert_deterministic_output() {
    local jobs baseline_count
    run_counting_threads 0 symdex convert -j1 "$1" -o 1.symdex
    baseline_count=$thread_count
    for jobs in 2 3 16; do
        run_counting_threads 0 symdex convert "-j$jobs" "$1" -o "$jobs.symdex"
        assert test "$thread_count" -gt "$baseline_count"
        assert cmp 1.symdex "$jobs.symdex"
    done
}

test_threads_do_not_change_the_index_of_zlib_sections() {
    "$BENCH/generate" input zlib units=300 functions=20 types=30000 >/dev/null
    assert_deterministic_output input
}

test_threads_do_not_change_the_index_of_units_that_refer_to_each_other() {
    "$BENCH/generate" input zstd units=300 functions=20 types=30000 cross=1 >/dev/null
    assert_deterministic_output input
}

test_threads_do_not_change_the_index_of_a_real_program() {
    # The unused types add the 128 KiB of DWARF that the converter needs to start a thread.
    clang-22 -std=c23 -g -O2 -fno-eliminate-unused-debug-types -shared -fPIC -fuse-ld=lld \
        -D_GNU_SOURCE -I"$ROOT" "$ROOT"/{format/index,query/lookup}/*.c -o input
    assert_deterministic_output input
}

# Converts `input`, and succeeds if more than one thread opened a .dwo file.
is_split_dwarf_read_concurrently() {
    run 0 run_traced --seccomp-bpf -e trace=openat symdex convert -j4 input -o 4.symdex
    assert cmp 1.symdex 4.symdex
    [[ $(awk '/\.dwo"/ { print $1 }' trace | sort -u | wc -l) -gt 1 ]]
}

test_threads_do_not_change_the_index_of_dwo_files() {
    local unit
    echo 'static inline int scale(int x) { return x * x + 3; }' >scale.h
    for unit in {1..12}; do
        seq 200 | sed "s/.*/int f${unit}_&(int x) { return scale(x) + &; }/" >"unit$unit.c"
    done
    clang-22 -g -gsplit-dwarf -O1 -ffunction-sections -fPIC -include scale.h -c unit*.c
    gcc -shared unit*.o -o input
    assert_deterministic_output input
    assert_equal "$(lookup_frames 16.symdex "$(find_instruction input imul f12_7)")" \
        'scale scale.h:1 < f12_7 unit12.c:7'
    # The scheduler may give one thread every file.
    wait_until is_split_dwarf_read_concurrently
}

test_threads_stop_at_a_corrupt_unit() {
    "$BENCH/generate" input none units=300 functions=20 types=30000 >/dev/null
    head -c 100000 /dev/zero | tr '\0' '\377' |
        dd of=input bs=100000 seek=60 conv=notrunc iflag=fullblock status=none
    run_counting_threads 1 symdex convert -j8 input
    assert test "$thread_count" -gt 1
    assert_contains "$err" .debug_info
    assert test ! -e input.symdex
}

test_threaded_lookup_prints_the_output_of_one_thread() {
    local option baseline_count one_core
    [[ $(nproc) -gt 1 ]] || skip "lookup starts no threads on one core"
    one_core=$(taskset -pc $$ | sed 's/.*[ ,-]//')
    build_shapes app
    symdex convert app
    seq 20000 | sed "s/.*5$/$(get_leaf_address app)/; s/.*77$/shapes::work+1/; s/.*99$/absent/" >requests
    for option in --source=30 --json; do
        run_counting_threads 1 taskset -c "$one_core" symdex lookup "$option" app <requests
        baseline_count=$thread_count
        mv "$OUT" expected
        run_counting_threads 1 symdex lookup "$option" app <requests
        assert test "$thread_count" -gt "$baseline_count"
        assert cmp "$OUT" expected
        assert_contains "$err" ' for 200 requests'
    done
}

test_threads_that_share_a_handle_get_the_results_of_one_thread() {
    "$BENCH/generate" input units=20 functions=50 zeros=1 >/dev/null
    run 0 symdex convert input
    run 0 "$PROGRAMS/shared_handle" input.symdex
    assert test "$out" -gt 8000
}

run_tests "$@"
