#!/bin/bash
# Addresses that need more than a lookup: instruction set bits, and sections that share addresses.
. "$(dirname "$0")/lib.sh"

setup_file() {
    cat >calls.c <<'SOURCE'
volatile int sink;
void callee(void) { sink = 1; }
void caller(void) {
    callee();
    sink = 2;
}
SOURCE
    cat >banks.c <<'SOURCE'
volatile int sink;
__attribute__((section(".bank_a"))) void run_a(void) { sink = 1; }
__attribute__((section(".bank_b"))) void run_b(void) { sink = 2; sink = 3; sink = 4; sink = 5; }
int main(void) { return 0; }
SOURCE
    echo 'SECTIONS { .text 0x1000 : { *(.text) } .bss 0x4000 : { *(.bss) }
        OVERLAY 0x8000 : AT(0x20000) { .bank_a { *(.bank_a) } .bank_b { *(.bank_b) } } }' >banks.ld
    gcc -g -fno-asynchronous-unwind-tables -nostdlib -static -e main -T banks.ld banks.c -o firmware
}

# assert_call_is_found BINARY RETURN_ADDRESS
assert_call_is_found() {
    assert_equal "$(lookup_frames "$1" "$(printf %x $(($2 | 1)))" --return-address)" 'caller calls.c:4'
    assert_equal "$(lookup_frames "$1" "$(printf %x $(($2)))" --return-address)" 'caller calls.c:4'
}

test_the_thumb_bit_of_a_return_address_is_cleared() {
    clang-22 --target=thumbv7m-none-eabi -g -fuse-ld=lld -nostdlib -Wl,-e,caller calls.c -o app
    assert_call_is_found app $(($(find_instruction app 'bl.*callee') + 4))
    clang-22 --target=armv7-apple-ios9 -arch armv7 -mthumb -g -c calls.c -o app.o
    local call
    call=$(llvm-objdump-22 -d --triple=thumbv7 --no-show-raw-insn app.o | awk '$2 == "bl" { print $1 }')
    assert_call_is_found app.o $((0x${call%:} + 4))
}

test_the_mips_instruction_set_bit_is_cleared() {
    clang-22 --target=mipsel-linux-gnu -g -fno-pic -mno-abicalls -fuse-ld=lld -static -nostdlib \
        -Wl,-e,caller calls.c -o app
    assert_call_is_found app $(($(find_instruction app 'jal.*callee') + 8))
}

test_an_odd_return_address_is_kept_on_x86() {
    clang-22 -g -shared -fPIC calls.c -o app
    assert_equal "$(lookup_frames app caller+1 --return-address)" "$(lookup_frames app caller+0)"
}

test_a_symbol_or_a_section_chooses_an_overlay_and_gets_link_time_addresses() {
    run 0 symdex lookup firmware run_a+4 run_b+4 .bank_b+4
    assert_matches "$out" $'^0x8004: run_a at [^\n]*:2:[0-9]+\n(0x8004: run_b at [^\n]*:3:[0-9]+\n?){2}$'
    assert_equal "$err" ''
    run 0 symdex lookup --json --section .bank_b firmware 4
    assert_matches "$out" '"Address":"0x4".*"run_b".*"StartAddress":"0x8000"'
    run 0 symdex lookup --data firmware run_b+4
    assert_contains "$out" '0x8004: run_b+0x4'
}

test_a_map_gives_the_link_time_addresses_of_an_overlay_too() {
    local offset
    offset=$(readelf -SW firmware | sed -n 's/.*\] \.text *[A-Z]* *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
    printf '%s\n' "1000-2000 r-xp $offset 00:00 0 $PWD/firmware" '8000-9000 r-xp 0 00:00 0' >maps
    printf '%s\n' "9000-a000 rw-p 9000 00:00 0 $PWD/firmware" >>maps
    run 0 symdex lookup --json --maps maps 0x8020
    assert_matches "$out" '"run_b".*"StartAddress":"0x8000"'
}

test_a_shared_address_warns_once_and_names_the_sections() {
    run 0 symdex lookup firmware 0x8004 0x8005
    assert_lacks "$out" run_b
    assert_matches "$err" $'^[^\n]*0x8004[^\n]*from .bank_a;[^\n]* .bank_b\\+0x4$'
}

test_an_address_in_only_the_longer_overlay_is_found() {
    run 0 symdex lookup firmware 0x8020
    assert_contains "$out" '0x8020: run_b at'
    assert_equal "$err" ''
    symdex convert firmware
    run 0 symdex verify firmware.symdex
}

test_filter_chooses_an_overlay() {
    run 0 symdex filter <<<'#0 0x8020 (./firmware+0x8020)'
    assert_contains "$out" ' in run_b at'
    run 0 symdex filter -e firmware <<<' [<00008020>]'
    assert_contains "$out" ' in run_b at'
    run 0 symdex filter -e firmware <<<' [<00008004>]'
    assert_contains "$out" ' in run_a at'
    assert_contains "$err" 'several sections contain 0x8003'
}

test_addr2line_chooses_an_overlay_and_prints_link_time_addresses() {
    run 0 symdex addr2line -e firmware -afps run_b+4 0x8020
    assert_matches "$out" $'^0x0*8004: run_b at banks.c:3\n0x0*8020: run_b at banks.c:3$'
    assert_equal "$(symdex addr2line -e firmware -fps -j .bank_a 4)" 'run_a at banks.c:2'
    assert_equal "$(symdex addr2line -e firmware -fps -j .bank_b 4)" 'run_b at banks.c:3'
}

test_llvm_symbolizer_prints_link_time_addresses_of_an_overlay() {
    run 0 symdex llvm-symbolizer -e firmware --output-style=JSON 0x8020
    assert_matches "$out" '"run_b".*"StartAddress":"0x8000"'
    run 0 symdex llvm-symbolizer -e firmware --output-style=JSON run_b+4
    assert_matches "$out" '"run_b".*"StartAddress":"0x8000"'
    for request in 0x8020 run_b+4; do
        run 0 symdex llvm-symbolizer -e firmware "DATA $request"
        assert_matches "$out" $'^run_b\n32768 '
    done
}

test_the_dialects_give_no_result_at_the_address_to_which_an_overlay_was_moved() {
    local moved
    moved=$(symdex info --json firmware | jq -r '.sections[] | select(.name == ".bank_b").address')
    ((moved != 0x8000)) || fail 'run_b was not moved'
    assert_equal "$(symdex addr2line -e firmware "$moved")" '??:0'
    run 0 symdex llvm-symbolizer -e firmware "$moved" "DATA $moved"
    assert_lacks "$out" run_b
}

test_listings_show_an_overlay_at_its_link_time_address_with_its_section() {
    assert_equal "$(symdex symbols firmware main 'run_*' | cut -d' ' -f1,4- | xargs)" \
        '0000000000001000 main 0000000000008000 run_a [.bank_a] 0000000000008000 run_b [.bank_b]'
    assert_equal "$(symdex symbols --json firmware run_b | jq -r '.address, .section' | xargs)" \
        '0x8000 .bank_b'
    assert_matches "$(symdex dump firmware run_b)" '^0x8000-0x80..  run_b \[.bank_b\] at .* 0x8000  '
    run 0 symdex dump --json firmware --start=0x8000 --end=0x8004
    assert_equal "$(jq -r '.name, .section, .start, .end, .lines[0].address' <<<"$out" | xargs)" \
        'run_a .bank_a 0x8000 0x8004 0x8000 run_b .bank_b 0x8000 0x8004 0x8000'
}

test_gsym_keeps_the_first_overlay_and_warns() {
    run 0 symdex export --gsym firmware -o firmware.gsym
    assert_contains "$err" 'overlay sections omitted: 1, starting with .bank_b'
    run 0 llvm-gsymutil-22 firmware.gsym
    assert_contains "$out" run_a
    assert_lacks "$out" run_b
}

run_tests "$@"
