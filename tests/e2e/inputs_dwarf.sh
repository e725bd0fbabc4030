#!/bin/bash
# DWARF written out in assembly: what the standard allows but no compiler here writes, and malformed DWARF.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

# assemble_app TARGET NAME [OPTION...]: makes `app`.
assemble_app() {
    cross_compile "$1" -static -Wl,-e,0 "$INPUTS/dwarf/$2.S" "${@:3}" -o app
}

test_every_form_is_read_or_skipped() {
    for flags in {x86_64-linux-gnu,s390x-linux-gnu}\ {-U,-D}DWARF64 {i386,powerpc}-linux-gnu\ -UDWARF64; do
        assemble_app "${flags% *}" forms "${flags#* }"
        assert_converts app
        # Short names come from the DWARF alone. Each function is at the label of its name.
        llvm-nm-22 -n app | awk '$2 == "t" { print "0x" $1, $3 }' >labels
        assert test "$(wc -l <labels)" -gt 80
        cut -d' ' -f1 labels | "$COMPAT/llvm-symbolizer" --obj=app --functions=short --output-style=JSON |
            jq -r '.Symbol[0].FunctionName' >names
        assert_same_files names <(cut -d' ' -f2 labels)
    done
}

# lookup_locations OFFSET...: the location at each offset from `start`.
lookup_locations() {
    local start offset
    start=$(get_symbol_address app start)
    for offset; do printf '%x\n' $((start + offset)); done | symdex lookup --json app |
        jq -r '.Symbol[0] | "\(.FileName):\(.Line):\(.Column):\(.Discriminator)"'
}

test_every_line_opcode_is_run() {
    for flags in x86_64-linux-gnu\ -DVERSION={2,3,4,5} powerpc-linux-gnu\ -DVERSION={2,5}; do
        assemble_app "${flags% *}" lines "${flags#* }"
        assert_converts app
        assert_equal "$(lookup_locations 0 4 8 12 91 92 100 104 108 192 199 200)" "/include/one.c:9:0:0
/include/one.c:6:70000:0
/include/one.c:7:5:300
/include/one.c:8:5:0
/include/one.c:8:5:0
/include/one.c:28:5:0
/include/late.c:28:5:0
/include/late.c:31:5:0
:0:0:0
/include/two.h:4000000000:0:0
/include/two.h:4000000000:0:0
:0:0:0"
    done
}

test_the_thumb_bit_in_a_functions_address_is_ignored() {
    assemble_app thumbv7m-none-eabi thumb
    assert_converts app
    assert_equal "$(lookup_short_name second)" second
}

# lookup_nearest_lines [OPTION]: the line at each byte of touching.S, with a ~ after an estimate.
lookup_nearest_lines() {
    list_code_addresses app | xargs printf '%x\n' | symdex lookup --json "$@" app |
        jq -r '.Symbol[0] | "\(.Line)\(if .Approximate then "~" else "" end)"' | paste -sd' '
}

test_nearest_line_stops_at_both_ends_of_a_sequence_that_touches_another() {
    assemble_app x86_64-linux-gnu touching
    assert_equal "$(lookup_nearest_lines)" '10 0 0 20 0 0 0 21 0 0 30'
    assert_equal "$(lookup_nearest_lines --nearest-line=prev)" '10 10~ 0 20 20~ 20~ 20~ 21 21~ 0 30'
    assert_equal "$(lookup_nearest_lines --nearest-line=next)" '10 0 20~ 20 21~ 21~ 21~ 21 0 30~ 30'
    assert_equal "$(lookup_nearest_lines --nearest-line=either)" '10 10~ 20~ 20 20~ 20~ 21~ 21 21~ 30~ 30'
}

CORRUPTIONS=(unit_version:info unit_length:info abbreviation_code:info 'abbreviation_offset:info|abbrev'
    'unknown_form:info|abbrev' block_length:info 'string_offset:info|str'
    'string_index:info|str_offsets' 'address_index:info|addr' 'range_offset:info|rnglists'
    'range_kind:info|rnglists' origin_offset:info 'line_offset:info|line' line_version:line line_range:line
    line_length:line)

test_malformed_dwarf_gives_one_error_with_file_section_and_offset() {
    for corruption in "${CORRUPTIONS[@]}"; do
        echo "$corruption"
        assemble_app x86_64-linux-gnu faults -DFAULT="${corruption%:*}"
        assert_rejected app
        assert_matches "$err" "app.*\.debug_(${corruption#*:})[^a-z_].*0x[0-9a-f]+"
    done
}

# lookup_short_name LABEL
lookup_short_name() {
    "$COMPAT/llvm-symbolizer" --obj=app.symdex --functions=short "$(get_symbol_address app "$1")" | sed -n 1p
}

test_allow_incomplete_keeps_the_units_that_parse() {
    for corruption in "${CORRUPTIONS[@]}"; do
        assemble_app x86_64-linux-gnu faults -DFAULT="${corruption%:*}"
        run 0 symdex convert --allow-incomplete app
        assert_contains "$corruption: $err" .debug_
        assert_equal "$corruption: $(lookup_short_name before)" "$corruption: sound_before"
        # After a wrong unit_length, the offset of the next unit is unknown.
        [[ $corruption == unit_length:* ]] || assert_equal "$corruption: $(lookup_short_name after)" "$corruption: sound_after"
    done
}

test_cycles_and_deep_nesting_terminate() {
    for corruption in origin_cycle line_file deep_nesting; do
        assemble_app x86_64-linux-gnu faults -DFAULT=$corruption
        run 0 symdex convert --allow-incomplete app
        assert_equal "$corruption: $(lookup_short_name after)" "$corruption: sound_after"
    done
}

run_tests "$@"
