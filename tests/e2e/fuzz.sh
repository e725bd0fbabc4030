#!/bin/bash
# Each fuzzer's entry point, on its seeds and on the inputs kept in testdata/fuzz/.
. "$(dirname "$0")/lib.sh"
. "$ROOT/tests/fuzz/support/seeds.sh"

setup_file() {
    prepare_fuzz_directory
}

replay_corpus() {
    make_seeds "$1" seeds
    local inputs=(seeds/*)
    "$BUILD/tests/fuzz/$1" "${inputs[@]}" >/dev/null 2>messages || fail "$(tail -n 20 messages)"
    assert_equal "$(grep -ac 'Executed seeds/' messages)" "${#inputs[@]}"
}

# A seed that is rejected at its header gives the fuzzer no coverage of the converter.
assert_seeds_convert() {
    local seed
    for seed in seeds/seed-*; do
        [[ $seed != */seed-incomplete-* ]] || continue
        run 0 "$BUILD/tests/fuzz/$1" "$seed"
        assert_contains "$seed: $err" 'Converted completely'
    done
}

test_the_elf_fuzzer_converts_its_seeds_and_replays_its_corpus() {
    replay_corpus elf
    assert_seeds_convert elf
}

test_the_macho_fuzzer_converts_its_seeds_and_replays_its_corpus() {
    replay_corpus macho
    assert_seeds_convert macho
}

test_the_pe_fuzzer_converts_its_seeds_and_replays_its_corpus() {
    replay_corpus pe
    assert_seeds_convert pe
}

test_the_wasm_fuzzer_converts_its_seeds_and_replays_its_corpus() {
    replay_corpus wasm
    assert_seeds_convert wasm
}

test_the_go_fuzzer_converts_its_seeds_and_replays_its_corpus() {
    replay_corpus go
    assert_seeds_convert go
}

test_the_gsym_fuzzer_converts_its_seeds_and_replays_its_corpus() {
    replay_corpus gsym
    assert_seeds_convert gsym
}

test_every_other_fuzzer_replays_its_corpus() {
    local name
    for name in $(basename -s .c "$ROOT"/tests/fuzz/*.c | grep -v -x -e elf -e macho -e pe -e wasm -e go -e gsym); do
        rm -rf seeds
        replay_corpus "$name"
    done
}

run_tests "$@"
