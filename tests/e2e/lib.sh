# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
#
# The harness of the end-to-end tests. A script looks like this:
#
#     #!/bin/bash
#     . "$(dirname "$0")/lib.sh"
#
#     setup_file() { gcc -g -O2 "$TESTDATA/app.c" -o app; }    # optional: runs once
#
#     test_an_unknown_address_is_an_answer() {
#         run 0 symdex lookup app 0
#         assert_contains "$out" '??'
#     }
#
#     run_tests "$@"
#
# Each test runs under `set -eu -o pipefail`, in a fresh directory with a copy of what setup_file made,
# and with a cache of its own. Its output is shown only if it fails. Its background jobs end with it.
#
#     [SYMDEX_BUILD=build] [KEEP=1] tests/e2e/NAME.sh [PART_OF_A_NAME...]
#
# KEEP leaves the directories behind. Files named lib_*.sh hold helpers, and are not run as tests.

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
TESTDATA=$ROOT/testdata
BUILD=$(realpath "${SYMDEX_BUILD:-$ROOT/build}")
COMPAT=$BUILD/compat           # llvm-symbolizer, llvm-addr2line, addr2line
PROGRAMS=$BUILD/tests/programs # made from tests/programs/
BUILD_CC=cc BUILD_CFLAGS=      # what a program that links the library must be built with
SANITIZED=                     # the build's sanitizers, such as "address,undefined"
# shellcheck source=/dev/null
[[ ! -f $BUILD/tests/build.env ]] || . "$BUILD/tests/build.env"

export PATH=$BUILD:$PATH LC_ALL=C
unset DEBUGINFOD_URLS SYMDEX_PATH LLVM_SYMBOLIZER_OPTS LLVM_ADDR2LINE_OPTS NO_COLOR

# ---- Assertions ----

# fail MESSAGE...: ends the test. The marker file records a failure from inside a pipeline or $(...) too.
fail() {
    local i
    printf '%s\n' "$@" >>"$test_records/log"
    for ((i = 1; i < ${#BASH_SOURCE[@]}; i++)); do
        [[ ${BASH_SOURCE[i]} == */lib.sh ]] ||
            echo "  at ${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}" >>"$test_records/log"
    done
    touch "$test_records/failed"
    exit 1
}

# skip REASON: for a feature that the machine lacks. A missing package is a failure, not a skip.
skip() {
    echo "$*" >"$test_records/skipped"
    exit 0
}

require_perf_record() {
    assert command -v perf
    HOME=$PWD perf record -q -e cpu-clock:u -o perf.data true 2>perf.log ||
        skip "the kernel forbids perf record: $(head -n 2 perf.log | xargs)"
}

# run STATUS COMMAND...: the command must exit with STATUS. Sets $out and $err, and leaves the exact
# bytes in the files $OUT and $ERR. Give it input by redirection: a pipe would lose the variables.
run() {
    local expected=$1 actual=0
    shift
    "$@" >"$OUT" 2>"$ERR" || actual=$?
    out=$(tr -d '\0' <"$OUT") err=$(tr -d '\0' <"$ERR")
    [[ $actual == "$expected" ]] ||
        fail "status $actual, expected $expected: $*" "stdout: ${out:0:2000}" "stderr: ${err:0:2000}"
}

# run_traced STRACE_ARGUMENT...: writes the file `trace`. LeakSanitizer cannot work under a tracer.
run_traced() {
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 strace -f -qq -o trace "$@"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || assert_same_files <(printf '%s\n' "$1") <(printf '%s\n' "$2")
}

# assert_same_files ACTUAL EXPECTED
assert_same_files() {
    diff -u --label "expected: $2" --label "actual: $1" "$2" "$1" >"$test_records/diff" ||
        fail "they differ:" "$(head -n 40 "$test_records/diff")"
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected: $2" "in: ${1:0:4000}"
}

# assert_lacks TEXT PART
assert_lacks() {
    [[ $1 != *"$2"* ]] || fail "did not expect: $2" "in: ${1:0:4000}"
}

# assert_matches TEXT EXTENDED_REGEX
assert_matches() {
    [[ $1 =~ $2 ]] || fail "expected a match of: $2" "in: ${1:0:4000}"
}

# assert COMMAND...: such as `assert test -f app.symdex`.
assert() {
    "$@" || fail "failed: $*"
}

# refute COMMAND...: the command must exit with status 1, which means false. Any other status is an
# error, a signal or a missing command. Use this for `! COMMAND`, which `set -e` ignores.
refute() {
    local status=0
    "$@" || status=$?
    [[ $status == 1 ]] || fail "status $status, expected 1: $*"
}

# ---- Events and clocks ----

# wait_until COMMAND...: repeats the command until it succeeds. Only a failing test reaches the timeout.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "timed out waiting for: $*"
        sleep 0.01
    done
}

# is_clock_past FILE: whether a file that is written now gets a later timestamp than FILE has.
is_clock_past() {
    touch "$test_records/now"
    [[ $test_records/now -nt $1 ]]
}

# Returns when new file timestamps are later than all existing ones.
wait_for_timestamp_tick() {
    touch "$test_records/tick"
    wait_until is_clock_past "$test_records/tick"
}

# The prefix of a command that reads the mock clock of tests/faults/clock.c.
WITH_MOCK_CLOCK=(env "LD_PRELOAD=$BUILD/tests/faults/clock.so"
    "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")

# advance_clock SECONDS: of the mock clock.
advance_clock() {
    truncate -s "+$1" clock
}

# ---- Addresses and results ----

# get_symbol_address FILE NAME [OFFSET]: a symbol's address.
get_symbol_address() {
    local found
    found=$(llvm-nm-22 "$1" | awk -v name="$2" '$3 == name && !seen++ { print $1 }')
    [[ -n $found ]] || fail "$1 has no symbol $2"
    printf '0x%x\n' $((0x$found + ${3:-0}))
}

# find_instruction FILE REGEX [FUNCTION]: the address of the first instruction that matches.
find_instruction() {
    local found
    found=$(llvm-objdump-22 -d --no-show-raw-insn ${3:+"--disassemble-symbols=$3"} "$1" |
        awk -v regex="$2" '/^ *[0-9a-f]+:/ && $0 ~ regex && !seen++ { sub(":", "", $1); print $1 }')
    [[ -n $found ]] || fail "$1 has no instruction that matches $2"
    echo "0x$found"
}

# find_line FILE TEXT: the number of the first line that contains the text.
find_line() {
    grep -n -m 1 -F -- "$2" "$1" | cut -d: -f1 || fail "$1 has no line with $2"
}

# lookup_frames FILE ADDRESS [OPTION...]: what `symdex lookup` finds, as "inner a.c:3 < outer a.c:9".
# An unknown name is "??", and a frame at line 0 is only its name.
lookup_frames() {
    symdex lookup --json --no-demangle "${@:3}" "$1" "$2" | jq -r '[.Symbol[] |
        (if .FunctionName == "" then "??" else .FunctionName end) +
        (if .Line == 0 then "" else " \(.FileName | sub(".*/"; "")):\(.Line)" end)] | join(" < ")'
}

# ---- Running ----

# run_isolated FUNCTION: prints ok, skip or FAIL. Not for use in a condition, where bash would
# switch `set -e` off.
run_isolated() {
    local test_records=$test_scratch/$1.records status report
    local OUT=$test_records/stdout ERR=$test_records/stderr
    mkdir "$test_records" "$test_scratch/$1"
    (
        set -Eeu -o pipefail
        trap 'echo "status $? at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >>"$test_records/log"' ERR
        trap 'jobs -pr | xargs -r kill || true' EXIT
        export XDG_CACHE_HOME=$test_records/cache SYMDEX_SANITIZER_LOG=$test_records/sanitizer
        cd "$test_scratch/$1"
        [[ $1 == setup_file || ! -d ../setup_file ]] || cp -a ../setup_file/. .
        "$1"
    ) </dev/null >>"$test_records/log" 2>&1
    status=$?
    for report in "$test_records"/sanitizer.*; do
        [[ -s $report ]] && cat "$report" >>"$test_records/log" && status=1
    done
    if [[ $status != 0 || -e $test_records/failed ]]; then
        echo FAIL
    elif [[ -e $test_records/skipped ]]; then
        echo skip
    else
        echo ok
    fi
}

# run_tests [PART_OF_A_NAME...]: the last line of every script.
run_tests() {
    set +e
    local name outcome names records start
    local -A count=([ok]=0 [skip]=0 [FAIL]=0)
    names=$(compgen -A function test_ | grep -F -- "$(printf '%s\n' "$@")") ||
        { echo "no test is called ${*:-test_*}" >&2 && exit 2; }
    test_scratch=$(mktemp -d -t symdex-test.XXXXXX) || exit
    if [[ -n ${KEEP:-} ]]; then
        echo "keeping $test_scratch"
    else
        trap 'chmod -R u+rwX "$test_scratch"; rm -rf "$test_scratch"' EXIT
    fi
    for name in $(declare -F setup_file) $names; do
        start=$SECONDS
        outcome=$(run_isolated "$name")
        records=$test_scratch/$name.records
        [[ $name == setup_file && $outcome == ok ]] && continue
        count[$outcome]=$((count[$outcome] + 1))
        case $outcome in
        ok) echo "ok    $name ($((SECONDS - start)) s)" ;;
        skip) echo "skip  ${0##*/} $name: $(<"$records/skipped")" | tee -a "$BUILD/tests/skipped.txt" ;;
        FAIL) echo "FAIL  $name" && sed 's/^/      /' "$records/log" ;;
        esac
        [[ $name == setup_file ]] && break
    done
    echo "${count[ok]} passed, ${count[skip]} skipped, ${count[FAIL]} failed"
    exit $((count[FAIL] > 0))
}
