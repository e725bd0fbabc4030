#!/bin/bash
# The parity and benchmark tools detect differences, failures and missed targets.
. "$(dirname "$0")/lib.sh"

PARITY=$ROOT/tools/scripts/parity

setup_file() {
    "$BUILD/tools/bench/generate" input >/dev/null
    # LLVM's results, edited by the jq program in $EDIT.
    cat >edited <<'END'
#!/bin/sh
llvm-symbolizer-22 "$@" | jq -c "$EDIT"
END
    chmod +x edited
}

test_parity_passes_symdex() {
    run 0 "$PARITY" -n 500 --least 100 input -- "$COMPAT/llvm-symbolizer"
    assert_equal "$out" '100% equal of 500'
}

test_parity_names_the_field_that_differs() {
    EDIT='.Symbol[-1].Column += 1' run 1 "$PARITY" -n 50 input -- ./edited
    assert_contains "$out" '0% equal of 50; Column: 50'
    EDIT='.Symbol += .Symbol' run 1 "$PARITY" -n 50 input -- ./edited
    assert_contains "$out" 'number of frames: 50'
}

test_parity_fails_a_symbolizer_that_drops_results() {
    EDIT=empty run 1 "$PARITY" -n 50 input -- ./edited
    assert_contains "$err" '0 of 50 results'
}

test_parity_draws_addresses_from_all_of_the_code() {
    run 0 "$PARITY" -n 3000 --addresses input
    assert_equal "$(llvm-addr2line-22 -fi -e input <"$OUT" | grep '^work_' | sort -u | wc -l)" 100
    assert_lacks "$(llvm-addr2line-22 -e input <"$OUT")" '??'
}

test_measure_fails_with_its_command() {
    run 1 "$BUILD/tools/bench/measure" 1 0 /dev/null '' false
    assert_equal "$out" ''
}

test_the_report_lists_each_missed_target() {
    printf '%s\n' '# a machine' 'memory libc 10 120' 'memory libjvm 10 120' 'size libc 10 100' \
        'size libjvm 900 1000' 'json gtest 2 1' 'filter-quiet libc 6e8 1e8' >results
    run 0 "$ROOT/tools/bench/report" results chart.svg
    assert_equal "$(grep '^- ' "$OUT")" "\
- Conversion peak memory, libjvm: 12.0×, and the target is 25.0×
- Index size, all: 82.7%, and the target is 40.0%
- JSON, gtest: 0.5×, and the target is 1.0×"
    assert_contains "$(<chart.svg)" '>90.0%</text>'
    assert_equal "$(grep -c 'fill="#fff".*</text>' chart.svg)" 2 # both amounts, inside that long bar
}

run_tests "$@"
