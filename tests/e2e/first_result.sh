#!/bin/bash
# Lookups in a binary that has no index yet: partial conversions, and the full one that follows.
. "$(dirname "$0")/lib_inputs.sh"
. "$(dirname "$0")/lib_builds.sh"

GENERATE=$BUILD/tools/bench/generate

# compare_partial BINARY: sets $given_count. A result that differs from the full index's fails.
compare_partial() {
    symdex convert -q "$1" -o full.symdex
    run 0 "$PROGRAMS/compare_partial" "$1" full.symdex 7 150
    given_count=${out%% *}
}

assert_partial_matches_full() {
    compare_partial "$1"
    assert test "$given_count" -gt 0
}

# check_toolchains COMPILER SOURCE...
check_toolchains() {
    local version linker lto_linker=bfd
    [[ $1 == clang* ]] && lto_linker=lld
    for version in 4 5; do
        rm -f ./*.o
        "$1" -O2 -gdwarf-"$version" -ffunction-sections -c "${@:2}"
        for linker in bfd gold lld; do
            "$1" -fuse-ld="$linker" -Wl,--gc-sections ./*.o -o "$linker"
            assert_partial_matches_full "$linker"
        done
        "$1" -O2 -gdwarf-"$version" -flto -fuse-ld="$lto_linker" "${@:2}" -o lto
        assert_partial_matches_full lto
    done
    "$1" -O0 -g "${@:2}" -o comdat
    assert_partial_matches_full comdat
    "$1" -O2 -g -gsplit-dwarf "${@:2}" -o split
    compare_partial split
}

test_partial_results_of_c_from_gcc_are_the_full_index_s() {
    check_toolchains gcc "$INPUTS"/matrix/*.c
}

test_partial_results_of_cxx_from_gcc_are_the_full_index_s() {
    check_toolchains g++ "$INPUTS"/matrix/*.cc
}

test_partial_results_of_cxx_from_clang_are_the_full_index_s() {
    check_toolchains clang++-22 "$INPUTS"/matrix/*.cc
}

test_partial_results_of_folded_functions_are_the_full_index_s() {
    local unit compiler linker
    for unit in 1 2 3; do
        seq 12 | sed "s/.*/int f${unit}_&(int x) { return x * (& % 5) + $((unit % 2)) * &; }/" \
            >"unit$unit.c"
    done
    echo 'int main(int count, char **) { return count; }' >main.c
    for compiler in gcc clang-22; do
        for linker in gold lld; do
            $compiler -std=c23 -g -O1 -ffunction-sections -fuse-ld="$linker" -Wl,--icf=all ./*.c -o app
            assert_equal "$(get_symbol_address app f1_2)" "$(get_symbol_address app f3_2)"
            assert_partial_matches_full app
        done
    done
}

test_partial_results_after_dwz_are_the_full_index_s() {
    g++ -g -O2 "$INPUTS"/matrix/*.cc -o single
    cp single shared
    cp single sibling
    dwz single
    dwz -m common -M common shared sibling
    assert_partial_matches_full single
    compare_partial shared
}

# Writes `large`, which is worth deferring, and `addresses`, one in each of its units.
generate_large() {
    "$GENERATE" large "${1:-none}" units=200 functions=20 types=40000 >/dev/null
    symdex convert -q large -o full.symdex
    symdex symbols full.symdex | awk 'NR % 20 == 1 { print "0x" $1 }' | sed 's/0x0x/0x/' >addresses
    assert test "$(wc -l <addresses)" -ge 200
}

test_a_few_addresses_need_no_full_conversion() {
    generate_large
    head -5 addresses >few
    local command
    for command in lookup 'llvm-symbolizer --verbose --obj' 'addr2line -afi -e'; do
        clear_caches
        # shellcheck disable=SC2086 # a command and its options
        assert_equal "$(symdex $command large <few)" "$(symdex $command full.symdex <few)"
        assert_equal "$(list_cache_entries)" ''
    done
}

test_filter_needs_no_full_conversion_for_one_frame() {
    generate_large
    echo "    #0 0x1234  ($PWD/large+$(sed -n 3p addresses))" >log
    assert_contains "$(symdex filter log)" \
        "$(lookup_frames full.symdex "$(sed -n 3p addresses)" | cut -d' ' -f1)"
    assert_equal "$(list_cache_entries)" ''
}

test_requests_that_need_every_unit_convert_in_full() {
    generate_large
    local address name
    address=$(sed -n 3p addresses)
    name=$(symdex llvm-symbolizer --no-inlines --no-demangle --obj full.symdex "$address" | head -1)
    assert_equal "$(symdex lookup large "$address" "$name")" \
        "$(symdex lookup full.symdex "$address" "$name")"
    assert test -n "$(list_cache_entries)"
    clear_caches
    assert_equal "$(symdex lookup --data large "$address")" \
        "$(symdex lookup --data full.symdex "$address")"
}

test_many_addresses_in_one_process_end_in_a_full_conversion() {
    generate_large
    assert_equal "$(symdex lookup large <addresses)" "$(symdex lookup full.symdex <addresses)"
    assert test -n "$(list_cache_entries)"
}

test_the_cost_of_partial_conversions_adds_up_across_processes() {
    generate_large
    local address process_count=0
    while [[ -z $(list_cache_entries) ]] && read -r address; do
        assert_equal "$(symdex lookup large "$address")" "$(symdex lookup full.symdex "$address")"
        process_count=$((process_count + 1))
    done <addresses
    assert test "$process_count" -gt 3 -a "$process_count" -lt 100
}

test_a_compressed_file_is_converted_at_once() {
    generate_large zlib
    symdex lookup large "$(head -1 addresses)" >/dev/null
    assert test -n "$(list_cache_entries)"
}

# ask_server ADDRESS: sets $response to the first line from the coprocess.
ask_server() {
    echo "$1" >&"${COPROC[1]}"
    read -r response <&"${COPROC[0]}"
}

test_a_deferred_binary_outlives_a_relink_but_not_an_overwrite() {
    generate_large
    coproc symdex lookup --json large
    ask_server "$(sed -n 1p addresses)"
    ln large original
    rm large
    cp /bin/true large
    ask_server "$(sed -n 50p addresses)"
    assert_equal "$(jq -e .Symbol <<<"$response")" \
        "$(symdex lookup --json full.symdex "$(sed -n 50p addresses)" | jq -e .Symbol)"
    "$GENERATE" other none units=200 functions=21 types=40000 >/dev/null
    cat other >original
    ask_server "$(sed -n 90p addresses)"
    assert_contains "$response" 'was overwritten while in use'
    kill "$COPROC_PID"
}

# Writes `app`, a real program with enough DWARF to be deferred. Options go to the compiler of app.c.
build_padded_app() {
    seq 25000 | sed 's/.*/struct padding_& { int a, b, c, d, e, f, g, h; };/' >padding.c
    gcc -g -fno-eliminate-unused-debug-types -c padding.c
    gcc -g -O2 "$@" -c "$TESTDATA/consumer/app.c"
    gcc -Wl,--build-id app.o padding.o -o app
}

# assert_server_frames REQUEST: the coprocess gives the inline chain of get_inlined_address.
assert_server_frames() {
    ask_server "$1"
    assert_equal "$(jq -c '[.Symbol[].Line]' <<<"$response")" '[4,8]'
}

test_a_deferred_binary_outlives_a_touch_and_the_removal_of_its_debug_file() {
    build_padded_app
    local address
    address=$(get_inlined_address app)
    split_debug app app.debug
    coproc symdex lookup --json app
    ask_server "$(get_symbol_address app main)"
    assert_equal "$(list_cache_entries)" ''
    wait_for_timestamp_tick
    touch app app.debug
    rm app.debug
    assert_server_frames "$address"
    assert_server_frames "work+$((address - $(get_symbol_address app work)))"
    kill "$COPROC_PID"
}

test_a_session_outlives_the_recompilation_of_a_dwo_file() {
    build_padded_app -gsplit-dwarf
    coproc symdex lookup --json app
    ask_server "$(get_symbol_address app main)"
    gcc -g -O0 -gsplit-dwarf -c "$TESTDATA/consumer/app.c"
    assert_server_frames "$(get_inlined_address app)"
    kill "$COPROC_PID"
}

has_cache_entry() {
    [[ -n $(list_cache_entries) ]]
}

# find_converter PARENT: sets $converter to the child that has detached itself.
find_converter() {
    converter=$(pgrep -P "$1") && [[ $(readlink "/proc/$converter/fd/2") == /dev/null ]]
}

# Starts a lookup of `large`, and suspends its converter. Sets $client, $converter.
start_suspended_converter() {
    "$GENERATE" large zlib units=600 functions=130 rows=14 depth=9 types=30000 >/dev/null
    "$BUILD/symdex" lookup large 0 >output 9>held &
    client=$!
    until find_converter "$client"; do kill -0 "$client"; done
    kill -STOP "$converter"
}

test_a_conversion_is_cached_after_its_client_is_killed() {
    start_suspended_converter
    kill -KILL "$client"
    assert_equal "$(find "/proc/$converter/fd" -lname "$PWD/output" -o -lname "$PWD/held")" ''
    refute has_cache_entry
    kill -CONT "$converter"
    wait_until has_cache_entry
    wait_until has_exited "$converter"
}

has_exited() {
    [[ ! -e /proc/$1/fd/0 ]]
}

test_a_suspended_converter_does_not_block_other_lookups() {
    start_suspended_converter
    run 0 timeout 60 symdex lookup large 0
    assert has_cache_entry
    kill -CONT "$converter"
    wait "$client"
}

run_tests "$@"
