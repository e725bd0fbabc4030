#!/bin/bash
# The recipes of docs/clients.md for tools that read DWARF. The build tree is deleted: only fully
# stripped binaries and a store remain.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_docs.sh"

setup_file() {
    mkdir tree
    cp "$TESTDATA"/clients/{crash.cc,busy.c} tree
    (cd tree && g++ -g -O2 -Wl,--build-id crash.cc -o app && gcc -g -O1 -Wl,--build-id busy.c -o busy)
    symdex convert tree --store store
    strip tree/app -o app
    strip tree/busy -o busy
    rm -r tree
}

# get_location SOURCE TEXT
get_location() {
    echo "$1:$(find_line "$TESTDATA/clients/$1" "$2")"
}

# run_recipe HEADING
run_recipe() {
    extract_example clients.md "$1" sh >recipe
    run 0 env STORE="$PWD/store" HOME="$PWD" bash -eu -o pipefail recipe
}

test_gdb_and_eu_stack_print_a_core_with_lines_and_inline_frames() {
    gdb -batch -ex 'run crash' -ex 'generate-core-file core' app
    run 0 gdb -batch -ex bt app core
    assert_contains "$out" 'in ?? ()'

    run_recipe 'A core dump'
    assert_matches "$out" "#0 +shop::cart::store \\(\\) at [^ ]*/tree/$(get_location crash.cc '// stores')
#1 +shop::work \\(\\) at [^ ]*$(get_location crash.cc 'calls store')
#2 +0x[0-9a-f]+ in main \\(\\) at [^ ]*$(get_location crash.cc 'calls work')"
    assert_matches "$out" "shop::cart::store\\(int\\)
 +[^ ]*$(get_location crash.cc '// stores'):[0-9]+
#1 +0x[0-9a-f]+ shop::work\\(int\\*, int\\)
 +[^ ]*$(get_location crash.cc 'calls store'):[0-9]+
#2 +0x[0-9a-f]+ main"
    assert_lacks "$err" .build-id
}

test_gdb_stops_at_a_source_line() {
    symdex export --dwarf store --debug-file-directory debug
    run 0 gdb -batch -iex 'set debug-file-directory debug' \
        -ex "break $(get_location crash.cc 'calls work')" -ex run app
    assert_matches "$out" "Breakpoint 1, main \\(\\) at [^ ]*$(get_location crash.cc 'calls work')"
}

test_valgrind_shows_lines_and_inline_frames() {
    run_recipe 'Linking a debug file'
    run_recipe valgrind
    assert_matches "$err" "leak \\($(get_location crash.cc allocates)\\)
[^
]* shop::work\\(int\\*, int\\) \\($(get_location crash.cc 'calls leak')\\)
[^
]* main \\($(get_location crash.cc 'calls work')\\)"
}

test_heaptrack_shows_lines_and_inline_frames() {
    run_recipe 'Linking a debug file'
    run_recipe heaptrack
    assert_matches "$out" "shop::leak\\(\\)
  at [^ ]*$(get_location crash.cc allocates)
  in [^ ]*
shop::work\\(int\\*, int\\)
  at [^ ]*$(get_location crash.cc 'calls leak')"
}

test_perf_names_the_functions_in_a_flame_graph() {
    require_perf_record
    mv busy app
    run_recipe 'Linking a debug file'
    run_recipe 'A flame graph'
    assert_matches "$(<app.svg)" '<title>work \('
    assert_matches "$(<app.svg)" '<title>stir \('
    run 0 env HOME="$PWD" perf script --inline -F ip,sym,srcline
    assert_matches "$out" "stir
 +$(get_location busy.c stirs) \\(inlined\\)"
    assert_matches "$out" "main
 +$(get_location busy.c 'calls work')"
}

run_tests "$@"
