#!/bin/bash
# `symdex filter` compares the frames of a trace with the calls in the binary's code.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_logs.sh"

TRACE_SOURCE='#include <execinfo.h>
void *addresses[16];
volatile int counter;
__attribute__((noipa)) void trace(void) { backtrace_symbols_fd(addresses, backtrace(addresses, 16), 1); counter++; }'

# build_app FLAGS LINE...: `app`, from the lines of C.
build_app() {
    local flags
    read -ra flags <<<"$1"
    printf '%s\n' "${@:2}" >app.c
    gcc -g -fno-toplevel-reorder -fno-reorder-functions -fcf-protection=none "${flags[@]}" app.c -o app
}

# get_functions: the functions in the frames of `app` in the last output, on one line.
get_functions() {
    sed -nE 's,.*app[(+].* in ([a-z_]+) at [^ ]*app\.c:.*,\1,p' "$OUT" | xargs
}

# assert_functions EXPECTED [OPTION...]: for the file `log` on a pipe.
assert_functions() {
    run 0 symdex filter "${@:2}" < <(cat log)
    assert_equal "$(get_functions)" "$1"
}

assert_rejected() {
    assert_functions '' "$@"
    assert_contains "$err" 'is not the build that wrote the log'
}

test_functions_that_swapped_are_rejected() {
    local first='void first(void) { trace(); }' second='void second(void) { trace(); }'
    local main='int main(void) { first(); }'
    build_app -O0 "$TRACE_SOURCE" "$first" "$second" "$main"
    ./app >log
    assert_functions 'trace first main'
    build_app -O0 "$TRACE_SOURCE" "$second" "$first" "$main"
    assert_rejected
}

test_functions_that_swapped_are_rejected_in_a_sanitizer_log() {
    local first='int first(int *p) { return p[5]; }' second='int second(int *p) { return p[6]; }'
    local main='int main(void) { return first(__builtin_malloc(4)); }'
    build_app -fsanitize=address "$first" "$second" "$main"
    ASAN_OPTIONS=symbolize=0 ./app 2>&1 | sed -n 's/ (BuildId: .*//; /#0/,/^$/p' | sed '/^$/,$d' >log || true
    assert_functions 'first main'
    build_app -fsanitize=address "$second" "$first" "$main"
    assert_rejected
}

test_tail_calls_thunks_and_the_plt_are_accepted() {
    local flags
    for flags in -O2 -Os '-O2 -mindirect-branch=thunk' '-O2 -fPIC -fno-plt' '-O2 -static'; do
        build_app "$flags" "$TRACE_SOURCE" 'void second(int);' 'void (*volatile pointer)(int) = second;' \
            '__attribute__((noipa)) void second(int n) { trace(); counter++; }' \
            '__attribute__((noipa)) void direct(int n) { second(n); }' \
            '__attribute__((noipa)) void indirect(int n) { pointer(n); }' \
            'int main(void) { direct(1); indirect(1); pointer(1); return 0; }'
        ./app | sed 's/^\[/.\/app[/' >log
        run 0 symdex filter < <(cat log)
        assert_equal "$flags: $(grep -c ' in second at' "$OUT") $err" "$flags: 3 "
    done
}

# build_assembly TARGET INSTRUCTIONS: `app`, in which `caller` calls `callee`, and the file `log`
# with a PC in `other` that `caller` follows.
build_assembly() {
    local call=call function
    [[ $1 == x86_64* ]] || call=bl
    for function in "caller:$call callee;ret" "callee:$2" 'other:nop;ret' 'relay:'"$call"' other;ret' 'leaf:ret'; do
        printf '.type %s,@function\n%s\n.size %s,.-%s\n' "${function%%:*}" "${function//;/$'\n'}" \
            "${function%%:*}" "${function%%:*}"
    done >app.s
    clang-22 "--target=$1" -g -static -nostdlib -fuse-ld=lld -Wl,-e,0 app.s -o app
    printf '#0  0x%016x in ?? ()\n#1  0x%016x in ?? ()\n' "$(get_symbol_address app other)" \
        "$(get_symbol_address app caller "$([[ $call == bl ]] && echo 4 || echo 5)")" >log
}

test_a_pc_is_rejected_only_if_the_call_cannot_lead_to_it() {
    local target instructions expected_count
    while IFS='|' read -r target expected_count instructions; do
        build_assembly "$target-linux" "$instructions"
        run 0 symdex filter -e app < <(cat log)
        assert_equal "$instructions: $(grep -c 'app.s:' "$OUT")" "$instructions: $expected_count"
    done <<'END'
x86_64|0|ret
x86_64|0|call leaf;ret
x86_64|2|jmp other
x86_64|2|jne other;ret
x86_64|2|jmp *%rax;ret
x86_64|2|call *%rax;ret
x86_64|2|call relay;ret
x86_64|2|call 1f;1: mov %rax,(%rsp);ret
x86_64|2|nop
aarch64|0|ret
aarch64|0|bl leaf;ret
aarch64|2|b other
aarch64|2|b.ne other;ret
aarch64|2|cbz x0,other;ret
aarch64|2|tbnz x0,3,other;ret
aarch64|2|br x16
aarch64|2|blr x1;ret
aarch64|2|bl relay;ret
aarch64|2|nop
END
}

test_an_index_is_validated_with_the_binary_of_its_build() {
    local first='void first(void) { trace(); }' main='int main(void) { first(); }'
    build_app -O0 "$TRACE_SOURCE" "$first" "$main"
    ./app >log
    mkdir old new debug
    symdex convert app -o old/app.symdex
    assert_functions 'trace first main' -e old
    build_app -O0 "$TRACE_SOURCE" 'void second(void) { counter *= 77; counter ^= 5; }' "$first" "$main"
    symdex convert app -o new/app.symdex
    objcopy --only-keep-debug app debug/app.debug
    assert_rejected -e new/app.symdex
    assert_rejected -e debug/app.debug
    assert_functions 'trace first main' -e old
}

# build_crashing_app: `./app SKIP DELTA` prints its trace without the first SKIP frames, and with
# DELTA subtracted. `crash` faults at its entry, which follows the final call of `stop`.
build_crashing_app() {
    build_app '-O2 -falign-functions=1' '#include <execinfo.h>' '#include <signal.h>' '#include <stdlib.h>' \
        'int skip, delta; char *addresses[16];' \
        '__attribute__((noipa, noreturn)) void handler(int number) {' \
        '    int count = backtrace((void **)addresses, 16);' \
        '    for (int i = 0; i < count; i++) addresses[i] -= delta;' \
        '    backtrace_symbols_fd((void **)addresses + skip, count - skip, 1); _Exit(0); }' \
        '__attribute__((noipa)) void stop(void) { handler(0); }' \
        '__attribute__((noipa)) int crash(volatile int *p) { return *p; }' \
        '__attribute__((noipa)) int crash_later(volatile int *p) { return *p + 1; }' \
        'int main(int count, char **arguments) { signal(SIGSEGV, handler);' \
        '    skip = atoi(arguments[1]), delta = atoi(arguments[2]);' \
        '    if (count == 4) stop();' \
        '    return (count == 5 ? crash_later(0) : crash(0)) + 1; }'
}

test_a_pc_after_a_noreturn_call_is_distinguished_from_its_return_address() {
    build_crashing_app
    ./app 2 0 >log
    assert_functions 'crash main'
    sed -i 1p log
    assert_functions 'crash crash main'
    sed -i '2,$d' log
    assert_functions ''
    assert_contains "$err" 'no other frame shows which'
    ./app 0 0 | sed 2d >log
    assert_functions 'handler crash main'
    ./app 1 0 stop >log
    assert_functions 'stop main'
    ./app 0 0 stop >log
    assert_functions 'handler stop main'
}

test_a_handler_may_subtract_1_from_every_address() {
    build_crashing_app
    ./app 0 1 >log
    assert_functions 'handler crash main'
    assert_equal "$err" ''
    ./app 2 1 crash later >log
    assert_functions 'crash_later main'
    ./app 0 1 stop >log
    assert_functions 'handler stop main'
}

test_code_that_moved_by_one_byte_is_not_taken_for_adjusted_addresses() {
    local rest=("$TRACE_SOURCE" 'void first(void) { trace(); }' 'int main(void) { first(); }')
    build_app -O0 'void pad(void) {}' "${rest[@]}"
    ./app >log
    build_app -O0 'void pad(void) { __asm__("nop"); }' "${rest[@]}"
    assert_rejected
}

run_tests "$@"
