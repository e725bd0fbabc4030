#!/bin/bash
# symdex_convert_file on several threads: concurrent calls, cancellation and progress. The `threads`
# preset runs this under ThreadSanitizer.
. "$(dirname "$0")/lib.sh"

GENERATE=$BUILD/tools/bench/generate

test_concurrent_calls_write_the_bytes_of_the_command() {
    local compression copy arguments=()
    for compression in none zlib zstd; do
        "$GENERATE" "$compression" "$compression" units=40 types=30000 cross=1 >/dev/null
        symdex convert -q "$compression"
        for copy in 1 2 shared shared; do arguments+=("$compression" "$compression.$copy"); done
    done
    run 0 "$PROGRAMS/convert_file" --threads 2 "${arguments[@]}" missing missing.symdex
    assert_equal "$(grep -c '^no error' <<<"$out")" 12
    assert_contains "$out" 'cannot open missing'
    for compression in none zlib zstd; do
        for copy in 1 2 shared; do assert cmp "$compression.symdex" "$compression.$copy"; done
    done
}

test_cancellation_at_each_poll_keeps_the_old_index() {
    local threads poll
    "$GENERATE" input zlib units=12 types=100000 >/dev/null
    for threads in 1 2; do
        echo old >index
        for ((poll = 1; ; poll++)); do
            run 0 "$PROGRAMS/convert_file" --threads "$threads" --cancel-at "$poll" input index
            [[ $out != 'no error'* ]] || break
            assert_equal "$out" "the conversion was cancelled; $poll polls; input: the conversion was cancelled"
            assert_equal "$(<index) $(find . -type f | sort | xargs)" 'old ./index ./input'
        done
        assert_contains "$out" "; $((poll - 1)) polls"
        assert test "$poll" -gt 4
    done
}

# After malformed DWARF, one thread reads all of it again.
test_progress_does_not_decrease_in_a_second_attempt() {
    "$GENERATE" input none units=40 types=100000 >/dev/null
    local offset size
    read -r offset size < <(readelf -SW input | sed -nE 's/.*\.debug_info +\w+ +\w+ (\w+) (\w+).*/\1 \2/p')
    head -c 200000 /dev/zero | tr '\0' '\377' |
        dd of=input bs=200000 oflag=seek_bytes iflag=fullblock seek=$((0x$offset + 0x$size - 200000)) conv=notrunc status=none
    run 0 "$PROGRAMS/convert_file" --threads 2 --flags 1 input index
    assert_matches "$out" $'^warning: input.*\nno error'
}

run_tests "$@"
