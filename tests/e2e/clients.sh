#!/bin/bash
# Real profilers and sanitizers, through `symdex run`.
#
# Each sidecar is made with its paths moved to /only-in-the-index. No other file has that path, so
# it proves that symdex gave the result. A test runs on the binary as built, and again after its DWARF is stripped.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_pprof.sh"
. "$(dirname "$0")/lib_docs.sh"

# build_app COMPILER SOURCE FLAG...: makes `app` and its sidecar.
build_app() {
    cp "$TESTDATA/clients/$2" .
    "$1" -g -O1 -fno-omit-frame-pointer -Wl,--build-id "$2" "${@:3}" -o app
    symdex convert --prefix-map "$PWD=/only-in-the-index" app
}

# get_location SOURCE TEXT
get_location() {
    echo "/only-in-the-index/$1:$(find_line "$1" "$2")"
}

# run_with_and_without_dwarf FUNCTION
run_with_and_without_dwarf() {
    "$1"
    strip -g app
    refute grep -q debug_info <(readelf -SW app)
    "$1"
}

check_pprof() {
    run 0 symdex run -- ./pprof -symbolize=local -traces -lines app cpu.prof
    assert_matches "$out" "stir $(get_location busy.c stirs) \\(inline\\)
 +work $(get_location busy.c 'calls stir')"
}

test_pprof_shows_lines_and_inline_frames() {
    build_go_program pprof github.com/google/pprof
    build_app gcc busy.c -Wl,--no-as-needed -lprofiler
    CPUPROFILE=cpu.prof ./app
    run_with_and_without_dwarf check_pprof
    # This needs the system's nm and objdump. pprof takes app's base from a frame picked at random,
    # and fails if that one is libc's, so only app's are shown.
    run 0 symdex run -- ./pprof -disasm . -show='^(work|stir)$' app cpu.prof
    assert_contains "$out" 'ROUTINE ======================== work'
}

check_asan() {
    assert_matches "$err" "#0 0x[0-9a-f]+ in bug::peek\\(int const\\*, int\\) $(get_location overflow.cc reads)(:12)?
 +#1 0x[0-9a-f]+ in bug::last\\(int const\\*, int\\) $(get_location overflow.cc 'calls peek')(:12)?
 +#2 0x[0-9a-f]+ in main $(get_location overflow.cc 'calls last')"
}

check_asan_with_llvm_symbolizer() {
    run 1 symdex run -- ./app
    check_asan
    assert_contains "$err" "$(get_location overflow.cc reads):12"
}

check_asan_with_addr2line() {
    ASAN_SYMBOLIZER_PATH=$COMPAT/addr2line run 1 ./app
    check_asan
    assert_lacks "$err" "$(get_location overflow.cc reads):12"
}

test_address_sanitizer_reports_through_llvm_symbolizer() {
    build_app clang++-22 overflow.cc -fsanitize=address
    run_with_and_without_dwarf check_asan_with_llvm_symbolizer
}

test_address_sanitizer_reports_through_addr2line() {
    build_app clang++-22 overflow.cc -fsanitize=address
    run_with_and_without_dwarf check_asan_with_addr2line
}

# Stripped of its symbols too, so that the variable's name can come only from the index.
test_thread_sanitizer_names_the_variable() {
    build_app clang-22 race.c -fsanitize=thread
    strip app
    run 66 symdex run -- ./app
    assert_contains "$err" "Location is global 'tally' of size 32 at "
    assert_matches "$err" "#0 count $(get_location race.c '/* writes'):14 [^#]*#1 worker $(get_location race.c 'calls count'):5"
}

check_perf() {
    rm -rf .debug
    perf record -q -e cpu-clock:u -F 200 --call-graph dwarf,2048 -o perf.data ./app
    run 0 symdex run -- perf script -i perf.data --inline --full-source-path -F ip,sym,srcline
    assert_matches "$out" "stir
 +$(get_location busy.c stirs) \\(inlined\\)
[^/]* work
 +$(get_location busy.c 'calls stir')"
    run 0 symdex run -- "$(command -v perf)" report -i perf.data --stdio --full-source-path \
        --sort srcline -g none --no-children
    assert_contains "$out" "$(get_location busy.c stirs)"
}

test_perf_shows_source_lines_and_inline_frames() {
    export HOME=$PWD # perf copies each binary to ~/.debug, and queries the copy
    require_perf_record
    build_app gcc busy.c
    check_perf
    bash -eu <(extract_example clients.md perf sh 2)
    refute grep -q debug_info <(readelf -SW app)
    check_perf
}

test_jeprof_shows_lines_and_inline_frames() {
    build_app gcc busy.c -ljemalloc
    MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:0,prof_prefix:heap ./app
    run 0 symdex run -- jeprof --text --lines app heap.*.heap
    assert_matches "$out" "hoard.* $(get_location busy.c allocates)"
    assert_matches "$out" "work $(get_location busy.c 'calls hoard')"
    assert_matches "$out" "main $(get_location busy.c 'calls work')"
}

run_tests "$@"
