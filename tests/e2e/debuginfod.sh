#!/bin/bash
# Distributing an index, and finding it by build ID. All servers are on loopback, in a private network namespace.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"
enter_namespaces "$@"
unset http_proxy all_proxy ALL_PROXY "${!DEBUGINFOD_@}"

setup_file() {
    require_namespaces
    ip link set lo up
    build_app whole
    build_app other
    get_inlined_address whole >address
    objcopy --strip-debug whole app
    objcopy --strip-debug other other-stripped
    symdex convert whole other --store store
}

get_address() { cat address; }

is_listening() {
    [[ $(ss -Hltn "sport = $1") ]]
}

# start_web_server PORT DIRECTORY [--no-response]: requests go to the file PORT.log. Each test uses ports of its own.
start_web_server() {
    (cd "$2" && exec "$PROGRAMS/web_server" "$1" "${@:3}") >"$1.log" &
    wait_until is_listening "$1"
}

has_scanned() {
    DEBUGINFOD_URLS=http://127.0.0.1:$1 DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) \
        debuginfod-find "${@:2}" >/dev/null 2>&1
}

# start_debuginfod PORT DIRECTORY KIND ID: returns once it can serve that file.
start_debuginfod() {
    debuginfod -p "$1" -d "$PWD/$1.sqlite" -F "$PWD/$2" >"$1.log" 2>&1 &
    wait_until has_scanned "$1" "${@:3}"
    export DEBUGINFOD_URLS=http://127.0.0.1:$1
}

test_a_shipped_index_is_found_at_each_location() {
    local id address
    cmake --install "$BUILD" --prefix prefix
    cp -r "$TESTDATA/consumer" source
    cmake -S source -B tree -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" \
        -DCMAKE_BUILD_TYPE=Release "-DAPP_INDEX=EMBED;STORE;$PWD/released"
    cmake --build tree --target app
    mkdir beside embedded
    cp tree/app embedded && cp tree/app.symdex beside
    objcopy --strip-all --remove-section .symdex tree/app beside/app
    cp beside/app bare
    id=$(get_build_id bare) address=$(get_inlined_address tree/app)
    rm -r tree source
    # STRIP leaves an empty .debug_line, for perf.
    assert_equal "$(size -A embedded/app bare | awk '/^\.debug_/ && $2 > 0')" ''
    assert_equal "$(lookup_frames bare "$address")" '??'

    assert_equal "$(lookup_frames beside/app "$address")" "$EXPECTED_FRAMES"
    assert_equal "$(lookup_frames embedded/app "$address")" "$EXPECTED_FRAMES"
    assert_equal "$(SYMDEX_PATH=released lookup_frames_by_id "$id" "$address")" "$EXPECTED_FRAMES"
    assert_equal "$(DEBUGINFOD_URLS=file://$PWD/released lookup_frames_by_id "$id" "$address")" "$EXPECTED_FRAMES"
    clear_caches
    start_web_server 8001 released
    assert_equal "$(DEBUGINFOD_URLS=http://127.0.0.1:8001 lookup_frames bare "$address")" "$EXPECTED_FRAMES"
    assert_equal "$(<8001.log)" "buildid/$id/section/.symdex"
    clear_caches
    start_debuginfod 8002 embedded executable "$id"
    assert_equal "$(lookup_frames_by_id "$id" "$address")" "$EXPECTED_FRAMES"
}

test_a_served_debug_file_and_its_supplement_are_converted_once() {
    mkdir served && cp whole other served
    dwz -m served/shared -M /nowhere/shared served/whole served/other
    start_debuginfod 8003 served debuginfo "$(get_build_id served/shared)"
    wait_until has_scanned 8003 debuginfo "$(get_build_id app)"
    assert_equal "$(lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    assert_equal "$(DEBUGINFOD_URLS='' lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    clear_caches
    assert_equal "$(lookup_frames_by_id "$(get_build_id app)" "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
}

test_a_server_is_queried_only_without_a_usable_local_file() {
    start_web_server 8004 store
    export DEBUGINFOD_URLS=http://127.0.0.1:8004
    symdex lookup --no-debuginfod app "$(get_address)"
    symdex convert --allow-incomplete app -o symbols
    symdex convert whole --detail=lines -o app.symdex
    symdex lookup app "$(get_address)"
    run_traced -e trace=openat symdex lookup whole "$(get_address)"
    refute grep libdebuginfod trace
    assert_equal "$(<8004.log)" ''
    clear_caches
    cp symbols app.symdex
    assert_equal "$(lookup_frames app "$(get_address)")" "$EXPECTED_FRAMES"
}

test_a_served_index_of_a_debug_file_takes_its_file_offsets_from_the_binary() {
    objcopy --only-keep-debug whole alone.debug
    symdex convert alone.debug --store alone
    DEBUGINFOD_URLS=file://$PWD/alone run 0 symdex lookup --file-offset app "$(get_address)"
    assert_contains "$out" app.c:4
}

test_a_server_is_not_trusted_to_send_the_right_build() {
    cp "$(get_store_entry store other)" "$(get_store_entry store app)"
    cp other "store/buildid/$(get_build_id app)/debuginfo"
    export DEBUGINFOD_URLS=file://$PWD/store
    assert_equal "$(lookup_frames app "$(get_address)" 2>errors)" work
    assert_contains "$(<errors)" "was made from build $(get_build_id other | cut -c 1-8)"
    run 1 symdex lookup --build-id "$(get_build_id app)" "$(get_address)"
}

# mock_timeout: replaces the client with one that logs each request. All of them time out,
# except those for a debug file while served.debug exists.
mock_timeout() {
    cat >client.c <<'END'
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
void *debuginfod_begin(void) { return stderr; }
void debuginfod_end() {}
int debuginfod_find_section() { fputs("request\n", stderr); return -ETIME; }
int debuginfod_find_debuginfo(void *client, const void *id, int size, char **path)
{
    fputs("request\n", stderr);
    int fd = open("served.debug", O_RDONLY);
    if (fd >= 0)
        *path = strdup("served.debug");
    return fd >= 0 ? fd : -ETIME;
}
END
    gcc -shared -fPIC client.c -o libdebuginfod.so.1
    export LD_LIBRARY_PATH=$PWD DEBUGINFOD_URLS=file://$PWD/store
}

test_a_timeout_ends_the_requests_of_its_own_process_only() {
    mock_timeout
    printf "%s $(get_address)\n" app other-stripped >requests
    for _ in 1 2; do
        run 0 symdex llvm-symbolizer <requests
        assert_equal "$(grep -c '^work$' "$OUT")" 2
        assert_equal "$(grep -c '^request$' "$ERR")" 2 # the first module's index and debug file
        assert_contains "$err" "request for build $(get_build_id app) timed out"
    done
}

test_an_unresponsive_server_does_not_delay_one_that_has_the_index() {
    start_web_server 8006 store --no-response
    start_web_server 8007 store
    export DEBUGINFOD_URLS='http://127.0.0.1:8006 http://127.0.0.1:8007'
    assert_equal "$(lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
}

test_the_client_prints_its_own_progress() {
    start_web_server 8008 store
    DEBUGINFOD_PROGRESS=1 DEBUGINFOD_URLS=http://127.0.0.1:8008 run 0 symdex lookup app "$(get_address)"
    assert_contains "$err" Downloading
    assert_equal "$(<8008.log)" "buildid/$(get_build_id app)/section/.symdex"
}

test_the_debug_file_is_requested_after_the_index_request_times_out() {
    mock_timeout
    cp whole served.debug
    printf "%s $(get_address)\n" app other-stripped >requests
    run 0 symdex llvm-symbolizer <requests
    assert_contains "$out" app.c:4
    assert_equal "$(grep -c '^request$' "$ERR")" 2
}

run_tests "$@"
