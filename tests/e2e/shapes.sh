#!/bin/bash
# The pathological shapes of tools/bench/scale, at small sizes.
. "$(dirname "$0")/lib.sh"

generate_input() {
    "$BUILD/tools/bench/generate" input "$@" >expected
    grep '^0x' expected >addresses
}

# assert_expected_results GENERATOR_ARGUMENT...
assert_expected_results() {
    generate_input "$@"
    run 0 symdex convert input -o input.symdex
    run 0 symdex verify input.symdex
    run 0 symdex llvm-symbolizer --addresses --verbose --obj=input.symdex <addresses
    assert_same_files "$OUT" expected
}

# The peak memory, in MB, of converting a shape.
measure_peak_memory() {
    generate_input "$@"
    "$BUILD/tools/bench/measure" 1 0 /dev/null 'rm -f input.symdex' symdex convert -j2 input |
        awk '{ printf "%d\n", $2 / 1e6 }'
}

test_llvm_agrees_with_the_generators_results() {
    local shape
    for shape in 'none' 'zlib cross=1 types=3000' 'zstd cross=1 dwarf64=1 strings=100000' \
        'zeros=1 depth=0' 'depth=50 rows=52'; do
        # shellcheck disable=SC2086 # several words
        generate_input $shape
        run 0 llvm-symbolizer-22 --no-debuginfod --addresses --verbose --obj=input <addresses
        assert_same_files "$OUT" expected
    done
}

test_many_units_convert() {
    assert_expected_results units=3000 functions=3 types=5000
}

test_one_large_unit_converts() {
    assert_expected_results units=1 functions=5000 types=40000000 zstd
}

test_references_between_all_units_resolve() {
    assert_expected_results units=500 cross=1 depth=9
}

test_references_between_all_units_resolve_in_dwarf64() {
    assert_expected_results units=500 cross=1 depth=9 dwarf64=1 zstd
}

test_a_function_of_a_million_rows_converts() {
    assert_expected_results units=1 functions=1 rows=1000000
}

test_inlining_a_thousand_deep_keeps_every_frame() {
    assert_expected_results units=2 functions=2 rows=1002 depth=1000
}

test_names_on_both_sides_of_unreferenced_strings_are_found() {
    assert_expected_results strings=20000000
}

test_long_runs_of_line_0_stay_0() {
    assert_expected_results units=1 functions=2 rows=50000 zeros=1
}

test_memory_does_not_grow_with_unreferenced_strings() {
    [[ -z $SANITIZED ]] || skip "a sanitizer holds on to freed memory"
    local small large
    small=$(measure_peak_memory strings=20000000)
    large=$(measure_peak_memory strings=220000000)
    assert test $((large - small)) -lt 10
}

test_memory_does_not_grow_with_the_size_of_debug_info() {
    [[ -z $SANITIZED ]] || skip "a sanitizer holds on to freed memory"
    local small large
    small=$(measure_peak_memory units=100 functions=1 types=500000)
    large=$(measure_peak_memory units=600 functions=1 types=500000)
    assert test $((large - small)) -lt 25
}

run_tests "$@"
