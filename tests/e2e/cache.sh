#!/bin/bash
# Converting on first use, the cache, and long-running processes.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

setup_file() {
    build_app app
    build_app other
    build_app third
    get_inlined_address app >address
}

get_address() { cat address; }

# count_conversions COMMAND...: how many converters it and its children started.
count_conversions() {
    run_traced -e trace=prctl "$@" >results
    grep -c 'PR_SET_PDEATHSIG, SIGKILL' trace || true
}

test_the_first_lookup_converts_and_the_second_does_not() {
    assert_equal "$(count_conversions symdex lookup app "$(get_address)")" 1
    assert_equal "$(count_conversions symdex lookup app "$(get_address)")" 0
    assert_equal "$(lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    assert_matches "$(list_cache_entries)" "^$(get_build_id app)-[0-9a-f]{16}-v[0-9]+\.symdex$"
    refute test -e app.symdex
    assert_equal "$(lookup_frames_by_id "$(get_build_id app | tr a-f A-F)" "$(get_address)")" "$EXPECTED_FRAMES"
}

# has_lock_requests COUNT
has_lock_requests() {
    [[ -e trace && $(awk '/F_OFD_SETLK/ { print $1 }' trace | sort -u | wc -l) -ge $1 ]]
}

test_two_hundred_processes_make_one_conversion() {
    # The test holds the cache's lock until every process has missed the cache and requested it.
    (umask 077 && mkdir -p "$(get_cache_directory)")
    "$PROGRAMS/hold_lock" "$(get_cache_directory)/lock" >lock_state &
    local lock_holder=$!
    wait_until test -s lock_state
    # shellcheck disable=SC2016
    run_traced --seccomp-bpf -e trace=prctl,fcntl \
        bash -c 'for _ in {1..200}; do symdex lookup app "$1" & done; wait' - "$(get_address)" >results &
    wait_until has_lock_requests 200
    kill "$lock_holder"
    wait $!
    assert_equal "$(grep -c 'PR_SET_PDEATHSIG, SIGKILL' trace)" 1
    assert_equal "$(grep -c 'app.c:4' results)" 200
}

test_the_cache_is_private() {
    (umask 0 && symdex lookup app "$(get_address)")
    assert_equal "$(find "$(get_cache_directory)" ! -type l -perm /077)" ''
    chmod 777 "$(get_cache_directory)"
    symdex lookup app "$(get_address)"
    assert_equal "$(stat -c %a "$(get_cache_directory)")" 700
}

test_another_users_cache_is_not_used() {
    mkdir -p "$(get_cache_directory)"
    chown 12345 "$(get_cache_directory)" || skip "only root can make another user's directory"
    assert_equal "$(lookup_frames app "$(get_address)")" "$EXPECTED_FRAMES"
    assert_equal "$(ls -A "$(get_cache_directory)")" ''
}

test_the_cache_is_under_home_by_default() {
    XDG_CACHE_HOME='' HOME=$PWD symdex lookup app "$(get_address)"
    assert test -f .cache/symdex/*.symdex
}

test_lookups_work_where_no_cache_can_be_written() {
    assert_equal "$(XDG_CACHE_HOME=$PWD/app/x lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    assert_equal "$(XDG_CACHE_HOME='' HOME='' lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    assert_equal "$(SYMDEX_CACHE_SIZE=0 lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    assert_contains "$(prlimit --fsize=100 symdex lookup app "$(get_address)" 2>&1)" app.c:4
    assert_equal "$(list_cache_entries)" ''
}

test_the_least_recently_used_entry_is_evicted_first() {
    symdex convert app -o sample
    export SYMDEX_CACHE_SIZE
    SYMDEX_CACHE_SIZE=$(awk -v size="$(stat -c %s sample)" 'BEGIN { print size / 400, "kB" }')
    for binary in app other app third; do
        symdex lookup "$binary" "$(get_address)"
        wait_for_timestamp_tick
    done
    assert_equal "$(list_cache_entries | cut -d- -f1)" "$( (get_build_id app && get_build_id third) | sort)"
    assert_equal "$(find "$(get_cache_directory)" -name "$(get_build_id other)*")" ''
    SYMDEX_CACHE_SIZE=lots run 0 symdex lookup app "$(get_address)"
    assert_contains "$err" "SYMDEX_CACHE_SIZE is 'lots'"
}

test_a_corrupt_entry_is_regenerated() {
    local entry
    symdex lookup app "$(get_address)"
    entry=$(get_cache_directory)/$(list_cache_entries)
    symdex convert other
    for corrupt_command in 'truncate -s 100' 'truncate -s 0' 'cp other.symdex'; do
        $corrupt_command "$entry"
        assert_equal "$(lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
        symdex verify "$entry"
    done
}

# Caches `large`, and corrupts a name in its entry, which opening does not read.
corrupt_cache_entry() {
    symdex lookup large 0
    entry=$(get_cache_directory)/$(list_cache_entries)
    local names
    names=$(symdex info --json "$entry" | jq '.tables | .[:map(.name) | index("names") + 1] | map(.size) | add')
    flip_bit "$entry" $((names - 10000))
    symdex info "$entry"
}

test_an_entry_that_is_damaged_past_its_header_is_regenerated() {
    local entry functions
    RANDOM=1
    for i in {1..3000}; do echo "int f$RANDOM$RANDOM$RANDOM$i(void) { return $i; }"; done >many.c
    build_app large many.c -O0
    nm large | awk '$2 == "T" { print "0x" $1 }' >requests
    for command in 'llvm-symbolizer --obj=large' 'addr2line -fe large'; do
        # shellcheck disable=SC2086
        functions=$(symdex $command <requests)
        corrupt_cache_entry
        # shellcheck disable=SC2086
        run 0 symdex $command <requests
        assert_equal "$out" "$functions"
        assert_contains "$err" 'the cached index was damaged'
        symdex verify "$entry"
    done
    corrupt_cache_entry
    cp "$entry" named
    run 1 symdex lookup named <requests
    assert test -f named
    run 1 symdex lookup large <requests
    run 0 symdex lookup large <requests
    symdex verify "$entry"
    corrupt_cache_entry
    run 1 symdex export --gsym large -o large.gsym
    run 0 symdex export --gsym large -o large.gsym
}

test_a_debug_file_takes_effect_as_soon_as_it_is_installed() {
    split_debug app app.debug
    mv app.debug away
    run 0 symdex lookup app "$(get_address)" "$(get_address)"
    assert_contains "$out" work
    assert_equal "$(grep -c 'warning: .*app.debug' "$ERR")" 1
    assert_lacks "$err" /usr/lib/debug
    assert_equal "$(list_cache_entries)" ''
    mv away app.debug
    assert_equal "$(lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
}

test_an_entry_serves_its_own_file_and_whole_copies_but_not_stripped_ones() {
    symdex lookup app "$(get_address)"
    cp app copy
    assert_equal "$(count_conversions symdex lookup copy "$(get_address)")" 0
    strip -g app copy
    assert_equal "$(lookup_frames app "$(get_address)")" "$EXPECTED_FRAMES"
    assert_equal "$(lookup_frames copy "$(get_address)")" work
}

test_a_build_id_alone_finds_a_debug_file_to_convert() {
    local id
    id=$(get_build_id app)
    run 1 symdex lookup --build-id "$id" "$(get_address)"
    assert_contains "$err" "no index or debug file of build $id"
    run 1 symdex lookup --build-id "${id}f" "$(get_address)"
    assert_contains "$err" 'is not a build ID'
    mkdir -p "debug/.build-id/${id:0:2}"
    objcopy --only-keep-debug app "debug/.build-id/${id:0:2}/${id:2}.debug"
    assert_equal "$(lookup_frames_by_id "$id" "$(get_address)" --debug-file-directory debug)" "$EXPECTED_FRAMES"
    # That entry has no file offsets, so it must not stand in for the binary's.
    assert_equal "$(count_conversions symdex lookup app "$(get_address)")" 1
}

test_local_dwarf_takes_priority_over_a_stale_or_reduced_sidecar() {
    symdex convert other -o app.symdex
    assert_matches "$(lookup_frames app "$(get_address)" 2>&1)" $'^symdex: warning: app.symdex was [^\n]*\n'"$EXPECTED_FRAMES\$"
    clear_caches
    symdex convert app --detail=functions
    assert_equal "$(lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
    assert_equal "$(lookup_frames app.symdex "$(get_address)")" 'add < work'
}

test_a_reduced_sidecar_of_a_stripped_binary_costs_no_conversion() {
    symdex convert app --detail=lines
    strip app
    assert_equal "$(count_conversions symdex lookup app "$(get_address)")" 0
    assert_equal "$(lookup_frames app "$(get_address)" 2>&1)" "$EXPECTED_FRAMES"
}

test_builds_with_no_id_and_the_same_code_do_not_share_an_entry() {
    local address
    build_app plain -Wl,--build-id=none
    address=$(get_inlined_address plain)
    split_debug plain plain.debug
    assert_equal "$(lookup_frames plain "$address")" "$EXPECTED_FRAMES"
    assert_equal "$(count_conversions symdex lookup plain "$address")" 0
    build_shifted_app plain -Wl,--build-id=none
    split_debug plain plain.debug
    assert_equal "$(lookup_frames plain "$address")" 'add app.c:5 < work app.c:9'
}

test_a_converter_that_is_killed_does_not_terminate_the_symbolizer() {
    symdex convert other
    printf '%s\n' "app $(get_address)" "other $(get_address)" >requests
    run 0 run_traced -e trace=getppid -e inject=getppid:signal=KILL symdex llvm-symbolizer <requests
    assert_contains "$err" 'the converter was ended by signal 9'
    assert_matches "$out" $'^\\?\\?\n.*app.c:4'
}

test_a_symbolizer_opens_more_modules_than_it_has_descriptors() {
    symdex convert app
    split_debug other other.debug && rm other.debug
    for i in {1..60}; do ln app "copy$i" && ln app.symdex "copy$i.symdex"; done
    for _ in 1 2; do printf "%s $(get_address)\n" other absent copy{1..60}; done >requests
    run 0 prlimit --nofile=24 symdex llvm-symbolizer <requests
    assert_equal "$(grep -c app.c:4 "$OUT")" 120
    assert_equal "$(grep -c other.debug "$ERR") $(grep -c absent "$ERR")" '1 1'
}

test_the_warning_of_a_first_use_omits_the_searched_paths() {
    echo 'int main(void) { return 0; }' >unit.c
    gcc -g -gsplit-dwarf unit.c -o split
    rm ./*.dwo
    run 1 symdex convert split
    assert_contains "$err" '; looked for '
    run 0 symdex lookup split main
    assert_contains "$err" 'is missing'
    assert_lacks "$err" 'looked for'
}

run_tests "$@"
