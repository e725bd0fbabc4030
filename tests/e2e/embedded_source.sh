#!/bin/bash
# Source that the compiler embedded in the DWARF.
. "$(dirname "$0")/lib_inputs.sh"

setup_file() {
    cp "$INPUTS/chain.c" .
    clang-22 -g -gembed-source -O2 chain.c -o app
    clang-22 -g -gembed-source -O2 -gsplit-dwarf -gz chain.c -o split
    rm chain.c
    find_instruction app 0x1234 outer >address
}

# assert_shows_source FILE
assert_shows_source() {
    run 0 symdex lookup --source "$1" "$(<address)"
    assert_contains "$out" "$(sed -n 3p "$INPUTS/chain.c")"
    assert_lacks "$out" 'no source'
}

list_tables() {
    symdex info --json "$1" | jq -r '[.tables[].name] | join(",")'
}

test_the_source_is_shown_without_its_file_or_in_place_of_a_changed_one() {
    assert_shows_source app
    assert_shows_source split
    seq 20 >chain.c
    assert_converts app
    assert_shows_source app.symdex
    run 0 symdex verify app.symdex
}

# LLVM has embedded source only for the innermost frame.
test_context_lines_are_those_of_llvm() {
    local arguments=(--print-source-context-lines=3 --no-inlines --obj=app "$(<address)")
    run 0 "$COMPAT/llvm-symbolizer" "${arguments[@]}"
    assert_contains "$out" 0x1234
    assert_equal "$out" "$(llvm-symbolizer-22 "${arguments[@]}")"
}

test_lower_details_hold_no_source() {
    assert_converts app
    assert_contains "$(list_tables app.symdex)" sources
    symdex convert --detail=lines app -o converted
    symdex convert --detail=lines app.symdex -o reduced
    assert_lacks "$(list_tables converted) $(list_tables reduced)" sources
}

test_mapping_the_paths_of_an_index_keeps_its_source() {
    assert_converts app
    symdex convert --prefix-map=/=/mapped/ app -o converted
    symdex convert --prefix-map=/=/mapped/ app.symdex -o reduced
    assert cmp converted reduced
    assert_shows_source reduced
}

test_a_path_with_two_texts_has_none() {
    local name
    for name in main other; do
        echo "int $name(void) { return 7; }" >same.c
        clang-22 -g -gembed-source -c same.c -o "$name.o"
    done
    rm same.c
    clang-22 main.o other.o -o both
    run 0 symdex lookup --source both other
    assert_contains "$out" 'no source'
}

run_tests "$@"
