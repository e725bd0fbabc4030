#!/bin/bash
# After any failure the old index is intact, no partial file has a name, and the exit status is correct.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"
enter_namespaces "$@"

setup_file() {
    build_app app -gz
    build_shifted_app later
    get_inlined_address app >address
    symdex convert app -o new
    symdex convert later -o old
    mkdir out && cp old out/index
}

get_address() { cat address; }

assert_output_unchanged() {
    assert cmp out/index old
    assert_equal "$(ls -A out)" index
}

# assert_status_matches_output STATUS: also restores the old index.
assert_status_matches_output() {
    case $1 in
    0) assert cmp out/index new && cp old out/index ;;
    1) assert test -s "$ERR" ;;
    *) fail "status $1: $(<"$ERR")" ;;
    esac
    assert_output_unchanged
}

test_a_full_disk_leaves_the_old_index() {
    require_namespaces
    mkdir small && mount -t tmpfs -o size=64k none small
    cp old small/index
    cat /dev/zero >small/filler || true
    run 1 symdex convert app -o small/index
    assert_contains "$err" 'cannot write small/index: No space left'
    run 1 symdex convert app --gsym -o small/index
    run 1 symdex convert app --store small/store
    assert_equal "$(XDG_CACHE_HOME=$PWD/small lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    assert cmp small/index old
    assert_equal "$(find small -type f -size +0 | sort | xargs)" 'small/filler small/index'
    umount small
}

test_a_limit_on_file_size_is_an_error_and_not_a_signal() {
    run 1 prlimit --fsize=300 symdex convert app -o out/index
    assert_contains "$err" 'File too large'
    assert_output_unchanged
}

test_a_kill_at_any_system_call_leaves_a_complete_index_and_no_extra_temporary_files() {
    local call count kill_count=0
    for call in openat pread64 write linkat flock rename close; do
        for ((count = 1; ; count++)); do
            cp old out/index
            run_traced -e "trace=$call" -e "inject=$call:signal=KILL:when=$count" \
                symdex convert -q -j1 app -o out/index && break
            cmp -s out/index old || assert cmp out/index new
            assert test "$(find out -type f | wc -l)" -le 2
            kill_count=$((kill_count + 1))
        done
    done
    assert test "$kill_count" -gt 20
    assert_equal "$(ls -A out)" index
}

test_a_file_system_without_links_gets_a_copy() {
    run_traced -e inject=linkat:error=EPERM symdex convert app -o out/index
    assert_status_matches_output 0
    run_traced -P out -e inject=openat:error=EOPNOTSUPP symdex convert app -o out/index
    assert grep -q O_TMPFILE.*INJECTED trace
    assert_status_matches_output 0
    run 1 run_traced -e inject=linkat:error=EPERM -e inject=sendfile:error=ENOSPC \
        symdex convert app -o out/index
    assert_output_unchanged
    run 143 run_traced -e inject=linkat:error=EPERM -e inject=sendfile:signal=TERM \
        symdex convert app -o out/index
    assert_status_matches_output 0
}

test_an_input_that_shrinks_or_fails_at_any_read_is_an_error() {
    local count status fault
    for fault in retval=0 error=EIO; do
        for ((count = 1; ; count++)); do
            status=0
            run_traced -P app -e trace=pread64 -e "inject=pread64:$fault:when=$count+" \
                symdex convert -j1 app -o out/index 2>"$ERR" || status=$?
            grep -q INJECTED trace || break
            assert_equal "$status" 1
            assert_matches "$(<"$ERR")" 'app.*(shrank|Input/output error)'
            assert_output_unchanged
        done
        assert_status_matches_output "$status"
        assert test "$count" -gt 10
    done
}

test_each_allocation_of_a_conversion_may_fail() {
    local count status
    for ((count = 1; ; count++)); do
        rm -f allocation-failed
        status=0
        FAIL_ALLOCATION=$count ASAN_OPTIONS=detect_leaks=0 "$BUILD/tests/faults/symdex" \
            convert -q -j2 app -o out/index 2>"$ERR" || status=$?
        [[ $status == 0 ]] || assert_contains "$(<"$ERR")" memory
        assert_status_matches_output "$status"
        [[ -e allocation-failed ]] || break
    done
    assert test "$count" -gt 30
}

test_each_allocation_of_a_first_lookup_may_fail() {
    local count status expected
    expected=$(symdex lookup app "$(get_address)")
    for ((count = 1; ; count++)); do
        rm -f allocation-failed && clear_caches
        status=0
        out=$(FAIL_ALLOCATION=$count ASAN_OPTIONS=detect_leaks=0 "$BUILD/tests/faults/symdex" \
            lookup app "$(get_address)" 2>"$ERR") || status=$?
        if [[ $status == 0 ]]; then
            assert_equal "$out" "$expected"
        else
            assert_matches "$status $(<"$ERR")" '^1 .*memory'
        fi
        [[ -e allocation-failed ]] || break
    done
    assert test "$count" -gt 30
}

test_a_converter_that_is_killed_fails_only_its_own_file() {
    mkdir tree && cp app tree
    for name in {a,b}{1..10}; do cp app "tree/$name"; done
    run 1 run_traced -P tree/a3.symdex \
        -e inject=linkat:signal=KILL symdex convert -j2 tree
    assert_contains "$err" 'tree/a3: the converter was ended by signal 9'
    assert_contains "$out" '20 converted, 0 up to date, 0 skipped, 1 failed'
}

test_work_continues_where_no_thread_or_process_can_start() {
    local without_clone=(run_traced -e 'inject=clone,clone3:error=EAGAIN')
    "${without_clone[@]}" symdex convert -j4 app -o out/index
    assert_status_matches_output 0
    "${without_clone[@]}" symdex convert -j4 app later
    assert grep -q INJECTED trace
    assert cmp app.symdex new
    rm app.symdex
    assert_contains "$("${without_clone[@]}" symdex lookup app "$(get_address)")" app.c:4
}

test_a_converter_that_exits_early_is_not_reported_as_out_of_memory() {
    printf '#include <unistd.h>\nint getppid(void) { _exit(3); }' >exit.c
    gcc -shared -fPIC exit.c -o exit.so
    run 1 env "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0" "LD_PRELOAD=$PWD/exit.so" \
        symdex lookup app "$(get_address)"
    assert_contains "$err" 'the converter exited early with status 3'
}

# Each thread is started away from its creator's core.
test_threads_get_the_affinity_mask_of_the_process() {
    (($(nproc) > 1)) || skip "one core"
    symdex convert app
    seq 200000 >addresses
    run_traced -e trace=/affinity symdex lookup app <addresses >results
    process_mask=$(sed -n '1s/.*\[\(.*\)\].*/\1/p' trace)
    assert_equal "$(grep -cE "setaffinity\(0, [0-9]+, \[$process_mask( \.\.\.)?\]" trace)" \
        "$(grep -c 'setaffinity([1-9]' trace)"
    run_traced -e inject=sched_setaffinity:error=EPERM symdex lookup app <addresses >refused
    assert grep -q INJECTED trace
    assert cmp results refused
}

test_an_output_without_a_reader_is_a_failure() {
    mkfifo pipe
    # shellcheck disable=SC2094 # the reader exists only so that the writer can be opened
    exec 4<>pipe 5>pipe 4<&-
    run $((128 + $(kill -l PIPE))) env --default-signal=PIPE bash -c 'symdex convert app -o - >&5'
    (trap '' PIPE && run 1 bash -c 'symdex convert app -o - >&5' && assert_contains "$err" 'Broken pipe')
}

test_two_converters_share_a_path_while_it_is_read() {
    local writers=() binary
    for binary in app later; do
        (for _ in {1..25}; do symdex convert -q "$binary" -o out/index; done) &
        writers+=($!)
    done
    for _ in {1..25}; do
        assert_matches "$(symdex lookup out/index "$(get_address)")" 'app.c:(4.*app.c:8|5.*app.c:9)'
    done
    wait "${writers[0]}" && wait "${writers[1]}"
    assert_equal "$(ls -A out)" index
}

# ---- An index that changes under a running symdex ----

start_symbolizer() {
    coproc symdex llvm-symbolizer --output-style=JSON --obj=out/index 2>errors
}

# query_symbolizer: sets $out to the innermost line.
query_symbolizer() {
    local response
    get_address >&"${COPROC[1]}"
    read -r -t 60 response <&"${COPROC[0]}" || fail "no response: $(<errors)"
    out=$(jq -r '.Symbol[0].Line // "error"' <<<"$response")
}

test_an_index_that_is_overwritten_is_reopened() {
    start_symbolizer
    query_symbolizer && assert_equal "$out" 5
    cp new out/index
    query_symbolizer && assert_equal "$out" 4
}

test_a_copy_that_keeps_the_size_and_the_time_is_detected() {
    symdex convert app --prefix-map "$TESTDATA=/aa" -o out/index
    symdex convert app --prefix-map "$TESTDATA=/bb" -o twin
    assert_equal "$(stat -c %s twin)" "$(stat -c %s out/index)"
    touch -r out/index twin
    start_symbolizer
    query_symbolizer
    cp -p twin out/index
    get_address >&"${COPROC[1]}"
    read -r out <&"${COPROC[0]}"
    assert_contains "$out" /bb/consumer
}

test_an_index_that_is_truncated_is_an_error_and_not_a_signal() {
    start_symbolizer
    query_symbolizer
    : >out/index
    query_symbolizer && assert_equal "$out" error
    assert kill -0 "$COPROC_PID"
}

# copy_in_stages TARGET COMMAND...: runs the command at each stage of a copy of `new`.
copy_in_stages() {
    local size
    for size in 0 4 300; do
        head -c "$size" new >"$1"
        "${@:2}"
    done
    cp new "$1"
}

test_an_index_that_is_reopened_during_a_copy_is_used_once_it_is_complete() {
    start_symbolizer
    query_symbolizer
    copy_in_stages out/index query_symbolizer
    query_symbolizer && assert_equal "$out" 4
}

test_a_sidecar_that_is_first_opened_during_a_copy_is_used_once_it_is_complete() {
    objcopy --strip-debug app out/index
    : >out/index.symdex
    start_symbolizer
    copy_in_stages out/index.symdex query_symbolizer
    assert_equal "$out" 0
    query_symbolizer && assert_equal "$out" 4
    assert_equal "$(wc -l <errors)" 1
}

query_addr2line() {
    get_address >&"${COPROC[1]}"
    read -r -t 60 out <&"${COPROC[0]}"
}

test_addr2line_recovers_from_a_copy_too() {
    coproc symdex addr2line -e out/index 2>errors
    query_addr2line
    copy_in_stages out/index query_addr2line
    assert_equal "$out" '??:0'
    query_addr2line && assert_contains "$out" app.c:4
}

test_lookup_sends_no_result_from_an_overwritten_index() {
    mkfifo requests
    symdex lookup out/index <requests >results 2>errors &
    exec 4>requests
    get_address >&4
    wait_until grep -q app.c:9 results
    cp results before
    cp new out/index
    get_address >&4
    exec 4>&-
    refute wait $!
    assert_contains "$(<errors)" out/index
    assert_same_files results before
}

test_a_rename_over_an_open_index_does_not_affect_lookups() {
    start_symbolizer
    query_symbolizer
    symdex convert app -o out/index
    query_symbolizer && assert_equal "$out" 5
    assert_equal "$(<errors)" ''
}

# ---- Cores ----

# get_peak_concurrency [WRAPPER...]: how many of two files are converted at the same time.
get_peak_concurrency() {
    "$@" strace -f -qq -o trace -e trace=clone,clone3,wait4 symdex convert -q app later
    awk '/wait4/ { exit } /SIGCHLD/ && /clone/ { count++ } END { print count }' trace
}

test_the_default_jobs_follow_the_affinity_mask_and_the_quota() {
    require_namespaces
    [[ $(nproc) -gt 1 ]] || skip "there is only one core"
    export ASAN_OPTIONS=detect_leaks=0
    cp app later
    mount -t tmpfs none /sys/fs/cgroup
    assert_equal "$(get_peak_concurrency)" 2
    assert_equal "$(get_peak_concurrency taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')")" 1
    echo 'max 100000' >/sys/fs/cgroup/cpu.max
    assert_equal "$(get_peak_concurrency)" 2
    echo '50000 100000' >/sys/fs/cgroup/cpu.max
    assert_equal "$(get_peak_concurrency)" 1
    umount /sys/fs/cgroup
}

run_tests "$@"
