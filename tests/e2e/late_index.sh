#!/bin/bash
# An index that appears while a symbolizer runs. The tests advance the symbolizer's clock.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

setup_file() {
    build_app whole
    get_inlined_address whole >address
    objcopy --strip-debug whole app
}

start_symdex() {
    coproc SYMDEX_PATH=store "${WITH_MOCK_CLOCK[@]}" symdex "$@" 2>errors
}

# send_request LINE: sets $out to the one-line response.
send_request() {
    echo "$1" >&"${COPROC[1]}"
    read -r -t 60 out <&"${COPROC[0]}" || fail "no response: $(<errors)"
}

# assert_found_after REQUEST COMMAND...: the request gets its line 5 seconds after the command ran,
# and causes no search before the retry interval has elapsed.
assert_found_after() {
    send_request "$1"
    "${@:2}"
    advance_clock 1
    send_request "$1"
    assert_lacks "$out" app.c\"
    assert_lacks "$out" app.c:4
    advance_clock 4
    send_request "$1"
    assert_matches "$out" 'app.c:4|"Line":4'
}

test_a_build_id_gets_an_index_that_reaches_the_store() {
    start_symdex llvm-symbolizer --output-style=JSON
    assert_found_after "BUILDID:$(get_build_id app) $(<address)" symdex convert whole --store store
}

test_a_missing_binary_is_converted_once_it_exists() {
    start_symdex llvm-symbolizer --output-style=JSON
    assert_found_after "later $(<address)" cp whole later
}

test_a_reduced_index_is_replaced_by_a_full_one() {
    symdex convert whole --detail=functions -o app.symdex
    start_symdex llvm-symbolizer --output-style=JSON
    assert_found_after "app $(<address)" symdex convert whole --store store
}

test_addr2line_gets_a_late_sidecar() {
    start_symdex addr2line -e app
    assert_found_after "$(<address)" symdex convert whole -o app.symdex
}

test_filter_gets_a_late_index() {
    start_symdex filter
    assert_found_after "#0 0x1 (/opt/app+$(<address)) (BuildId: $(get_build_id app)) end" \
        symdex convert whole --store store
}

test_filter_gets_a_late_index_for_bare_addresses() {
    start_symdex filter -e app --base 0x100000
    assert_found_after "$(printf '#0  0x%016x in ?? ()' $(($(<address) + 0x100000)))" \
        symdex convert whole --store store
}

test_the_index_of_a_rebuilt_binary_does_not_replace_the_open_one() {
    start_symdex addr2line -e app
    send_request "$(<address)"
    build_shifted_app app
    symdex convert app
    advance_clock 5
    send_request "$(<address)"
    assert_lacks "$out" app.c:5
}

test_lookup_gets_a_late_index() {
    start_symdex lookup --json app
    assert_found_after "$(<address)" symdex convert whole --store store
}

test_lookup_by_build_id_keeps_its_load_address_with_a_late_index() {
    symdex convert whole --detail=functions --store store
    start_symdex lookup --json --base=0x100000 --build-id "$(get_build_id app)"
    assert_found_after "$(printf %x $(($(<address) + 0x100000)))" symdex convert whole --store store
}

test_filter_rescans_a_directory_for_a_missing_binary() {
    mkdir binaries
    start_symdex filter -e binaries
    assert_found_after "#0 0x1 (/opt/app+$(<address)) end" cp whole binaries/app
}

test_filter_rescans_a_directory_for_a_binary_that_has_only_symbols() {
    mkdir binaries
    start_symdex filter -e binaries
    assert_found_after "#0 0x1 ($PWD/app+$(<address)) end" \
        symdex convert whole -o binaries/app.symdex
}

run_tests "$@"
