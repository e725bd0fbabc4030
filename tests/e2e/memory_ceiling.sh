#!/bin/bash
# `convert --max-memory`: the peak, the bytes, and the failures.
. "$(dirname "$0")/lib.sh"

# generate_input NAME UNITS [ARGUMENT...]
generate_input() {
    "$BUILD/tools/bench/generate" "$1" "units=$2" functions=20 rows=200 depth=9 types=3000 "${@:3}" \
        >/dev/null
}

# A directory that does not exist shows whether a conversion needs its temporary file.
assert_spills() {
    TMPDIR=$PWD/missing run 1 symdex convert "$@" -o unused.symdex
    assert_contains "$err" "$PWD/missing"
}

test_spilling_and_threads_do_not_change_the_bytes() {
    local shape jobs
    for shape in none 'zstd cross=1'; do
        # shellcheck disable=SC2086 # the generator's arguments
        generate_input input 400 $shape
        TMPDIR=$PWD/missing symdex convert -qf input -o expected.symdex
        assert_spills --max-memory=16M input
        for jobs in 1 2 16; do
            symdex convert -qf --max-memory=16M -j"$jobs" input -o actual.symdex
            assert cmp actual.symdex expected.symdex
        done
    done
}

test_the_lowest_ceiling_that_works_gives_the_same_bytes() {
    local mebibytes=8
    generate_input input 300 zlib
    symdex convert -q input -o expected.symdex
    until symdex convert -q --max-memory="${mebibytes}"MiB input 2>message; do
        assert_contains "$(<message)" 'raise --max-memory'
        mebibytes=$((mebibytes + 1))
    done
    assert test "$mebibytes" -le 16
    assert cmp input.symdex expected.symdex
}

test_the_peak_stays_under_the_ceiling() {
    [[ -z $SANITIZED ]] || skip 'a sanitizer adds its own memory'
    generate_input input 1500 zlib
    /usr/bin/time -f %M -o unbounded symdex convert -q input -o expected.symdex
    /usr/bin/time -f %M -o bounded symdex convert -q -j4 --max-memory=32MiB input
    assert test "$(<unbounded)" -gt 40000 -a "$(<bounded)" -le 32768
    assert cmp input.symdex expected.symdex
}

test_files_share_the_ceiling() {
    local name
    for name in a b c; do
        generate_input "$name" "30$(printf %d "'$name" | tail -c 1)" zlib
    done
    run 0 run_traced -e trace=clone,clone3,fork,exit_group symdex convert -j4 --max-memory=20M a b c
    # Each child starts after the previous one has exited.
    assert_equal "$(grep -E 'SIGCHLD, child_tid|exit_group' trace | grep -oE 'clone|exit_group' |
        xargs)" 'clone exit_group clone exit_group clone exit_group exit_group'
}

test_a_failure_keeps_the_old_index() {
    generate_input input 400
    symdex convert -q input
    cp input.symdex old.symdex
    TMPDIR=$PWD/missing run 1 symdex convert -f --max-memory=16M input
    # A limit on the size of files stands in for a full disk.
    run 1 prlimit --fsize=1000000 symdex convert -f --max-memory=16M input
    assert_contains "$err" 'temporary file'
    assert cmp input.symdex old.symdex
}

test_a_ceiling_that_is_too_low_or_no_size_is_refused() {
    run 2 symdex convert --max-memory=256 input
    assert_contains "$err" 'is 256 bytes, and a conversion needs at least 8388608 (8MiB)'
    run 2 symdex convert --max-memory=plenty input
    assert_contains "$err" "--max-memory is 'plenty', not a size"
}

test_the_default_follows_the_limit_on_address_space() {
    [[ -z $SANITIZED ]] || skip 'a sanitizer needs more address space'
    generate_input input 3000 zlib
    symdex convert -q input -o expected.symdex
    prlimit --as=100000000 symdex convert -q -j16 input
    assert cmp input.symdex expected.symdex
}

run_tests "$@"
