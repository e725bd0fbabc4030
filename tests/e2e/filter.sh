#!/bin/bash
# `symdex filter` on logs that are written out here: which frames it resolves, and which bytes it copies unchanged.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_logs.sh"

setup_file() {
    gcc "${OPTIMIZED[@]}" -fPIC -shared -Wl,--build-id "$LOGS/library.c" -o libcrash.so
    symdex convert libcrash.so
    build_kernel
    FAULT=$(get_symbol_address libcrash.so store) RETURN=$(get_return_address libcrash.so enter) ID=$(get_build_id libcrash.so)
    declare -p FAULT RETURN ID | sed 's/^declare --//' >variables
}

load_addresses() {
    FAULT='' RETURN='' ID=''
    # shellcheck source=/dev/null
    . ./variables
    STORE=$(print_library_frames | sed -n 1p) CALLERS=$(print_library_frames | tail -n 2)
    FRAME="./libcrash.so(+$RETURN) [$(format_hex "0x7f0000000000 + RETURN")]"
}

# filter_text TEXT [OPTION...]
filter_text() {
    printf '%s\n' "$1" | symdex filter "${@:2}" | extract_frames
}

# format_kernel_frame BINARY FUNCTION ADDRESS: "FUNCTION+OFFSET/SIZE", with the size as kallsyms has it.
format_kernel_frame() {
    local start next
    start=$(get_symbol_address "$1" "$2")
    next=$(llvm-nm-22 -n "$1" | awk -v name="$2" '$2 ~ /[tT]/ { if (found == 1) print $1; found += found || $3 == name }')
    echo "$2+$(format_hex "$3 - $start")/$(format_hex "0x$next - $start")"
}

# ---- The bytes around a frame ----

test_an_annotation_follows_its_frame_and_inline_frames_get_lines_of_their_own() {
    load_addresses
    run 0 symdex filter --prefix-map "$LOGS=/src" <<<"12:00 $FRAME"
    assert_equal "$out" "12:00 $FRAME in relay at /src/$(get_location library.c 'call of store'):5
          inlined into enter at /src/$(get_location library.c 'call of relay'):5"
    assert_equal "$err" ''
}

test_a_log_without_frames_passes_byte_for_byte() {
    load_addresses
    {
        printf 'caf\xe9 \0 \xff\r\nslot[0x10] f(x+0x1) buffer @ 0x1000 is 1: 0x10 - 0x20\r'
        printf '{{{name}}} {{{{ (a+0x1) #1 pc [<b>] x+0x9/0x2 \033[31mred\033[0m\n\n'
        cat libcrash.so.symdex
        printf '\nno newline {'
    } >log
    run 0 symdex filter <log
    assert cmp "$OUT" log
    assert_equal "$err" ''
}

test_crlf_is_kept_and_used_for_added_lines() {
    load_addresses
    printf 'one\r\n%s\r\ntwo\r\n' "$FRAME" | symdex filter >crlf
    printf 'one\n%s\ntwo\n' "$FRAME" | symdex filter | sed 's/$/\r/' >expected
    assert_equal "$(extract_frames <crlf)" "$CALLERS"
    assert cmp crlf expected
}

test_frames_inside_a_json_line_leave_it_one_line_of_json() {
    load_addresses
    run 0 symdex filter <<<"{\"trace\":[\"$FRAME\",\"$FRAME\"],\"text\":\"a\\n$FRAME\\nb\"}"
    assert_equal "$(wc -l <"$OUT")" 1
    assert_equal "$(jq -r '.trace[], .text' "$OUT" | sed 's/, inlined/\n&/' | extract_frames)" \
        "$CALLERS"$'\n'"$CALLERS"$'\n'"$CALLERS"
}

test_an_annotation_cannot_end_the_json_string_that_holds_its_frame() {
    load_addresses
    local map=(--prefix-map "$LOGS=C:\\a\",\"b\":\"")
    run 0 symdex filter "${map[@]}" <<<"{\"text\":\"$FRAME\"}"
    assert_contains "$(jq -r .text "$OUT")" 'in relay at C:\a","b":"/library.c'
    run 0 symdex filter "${map[@]}" <<<"say \"it\": $FRAME"
    assert_contains "$out" 'in relay at C:\a","b":"/library.c'
    write_markup
    run 0 symdex filter < <(sed -n '3,4p; 10p' log | jq -cR '{text: .}')
    assert_equal "$(jq -r .text "$OUT" | extract_frames)" "$CALLERS"
}

test_a_frame_may_follow_a_color_code_or_a_byte_order_mark() {
    load_addresses
    mkdir 'my libs'
    cp libcrash.so 'my libs'
    local call before frame
    call=$(format_kernel_frame vmlinux enter "$(get_return_address vmlinux enter)")
    for before in $'\033[0m' $'\033[1;31m' $'\033[01;31m\033[K' '\u001b[31m' $'\xef\xbb\xbf' 'a\n'; do
        for frame in "$FRAME" "./my libs${FRAME#.}" "$call"; do
            assert_equal "$(filter_text "$before$frame"$'\033[m\033[K' -e vmlinux)" "$CALLERS"
        done
    done
}

test_a_trace_that_rsyslog_made_one_line_of_is_read() {
    load_addresses
    local frame
    for frame in "$FRAME" "    @     $RETURN  (unknown)" "  1: $RETURN - <unknown>" \
        "#01 pc $(format_hex "RETURN - 1")  libcrash.so"; do
        run 0 symdex filter -e libcrash.so --base 0 <<<"app: trace:#012$frame#012$frame#012end"
        assert_equal "$(sed 's/, inlined\|#012/\n&/g' "$OUT" | extract_frames)" "$CALLERS"$'\n'"$CALLERS"
    done
}

test_filtering_twice_adds_nothing_more() {
    load_addresses
    printf '%s\n' "$FRAME" "  #0 0x1 ($PWD/libcrash.so+$FAULT) (BuildId: $ID)" \
        "    @     $(format_hex "0x1000 + RETURN")  (unknown)" | symdex filter -e libcrash.so --base 1000 >once
    assert_equal "$(extract_frames <once | wc -l)" 5
    assert_same_files <(symdex filter -e libcrash.so --base 1000 <once) once
}

test_frames_are_found_in_lines_of_up_to_a_mebibyte_and_longer_lines_pass() {
    load_addresses
    pad_frame() { printf '%*s\n' $(($1 - 1)) "$FRAME"; }
    assert_equal "$(pad_frame 1048576 | symdex filter | cut -c 1000000- | extract_frames)" "${CALLERS%$'\n'*}"
    { pad_frame 1048577 && pad_frame 5000000; } >long
    { cat long && echo "$FRAME"; } | symdex filter >out
    assert cmp <(head -n 2 out) long
    assert_equal "$(tail -n +3 out | extract_frames)" "$CALLERS"
}

test_output_arrives_while_the_input_is_still_open() {
    load_addresses
    coproc "${WITH_MOCK_CLOCK[@]}" symdex filter
    local line
    printf 'Password: ' >&"${COPROC[1]}"
    read -r -t 60 -N 10 line <&"${COPROC[0]}"
    assert_equal "$line" 'Password: '
    echo "$FRAME" >&"${COPROC[1]}"
    read -r -t 60 line <&"${COPROC[0]}"
    assert_contains "$line" "$FRAME in relay"
}

test_an_overwritten_index_is_an_error_and_the_log_is_still_copied() {
    load_addresses
    mkfifo in out
    "${WITH_MOCK_CLOCK[@]}" symdex filter <in >out 2>err &
    local filter=$! line status=0
    exec 3>in 4<out
    echo "$FRAME" >&3
    read -r -t 60 line <&4
    read -r -t 60 line <&4
    : >libcrash.so.symdex
    printf '%s\n' "$FRAME" after >&3
    exec 3>&-
    assert_equal "$(cat <&4)" "$FRAME"$'\n'after
    wait "$filter" || status=$?
    assert_equal "$status" 1
    assert_contains "$(<err)" overwritten
}

test_color_is_only_for_terminals_or_on_request() {
    load_addresses
    assert_lacks "$(symdex filter <<<"$FRAME")" $'\033'
    assert_contains "$(symdex filter --color <<<"$FRAME")" $'\033[1;33mrelay'
}

test_a_malicious_source_path_is_escaped() {
    printf '#line 1 "a\\033[2J\\nb.c"\nvoid f(void) {}\n' >hostile.c
    gcc -g -shared -fPIC hostile.c -o hostile.so
    run 0 symdex filter <<<"#0 0x1 (./hostile.so+$(get_symbol_address hostile.so f))"
    assert_contains "$out" 'a\x1b[2J\x0ab.c:1'
}

# ---- Finding binaries ----

test_a_missing_module_gets_one_warning_and_its_frames_pass() {
    printf './gone(+0x%s) [0x1%s]\n' 100 100 200 200 >log
    run 0 symdex filter <log
    assert_same_files "$OUT" log
    assert_equal "$(grep -c 'found no binary for ./gone' "$ERR")" 1
}

test_a_log_cannot_make_the_filter_open_a_pipe() {
    mkfifo pipe
    run 0 timeout 60 symdex filter <<<$'./pipe(+0x10) [0x1010]\n#0 0x1 (./pipe+0x10) (BuildId: abcd)'
    assert_contains "$err" 'found no binary'
}

test_a_copy_is_matched_by_name_or_build_id() {
    load_addresses
    mkdir -p tree/deep
    cp libcrash.so libcrash.so.unstripped
    cp libcrash.so renamed
    mv libcrash.so.symdex tree/deep
    rm libcrash.so
    assert_equal "$(filter_text "$FRAME" -e libcrash.so.unstripped)" "$CALLERS"
    assert_equal "$(filter_text "$FRAME" -e tree)" "$CALLERS"
    assert_equal "$(filter_text "$FRAME" -e renamed)" ''
    assert_equal "$(filter_text "#0 0x1 (/opt/libcrash.so+$FAULT) (BuildId: ${ID^^})" -e renamed)" "$STORE"
}

test_a_module_is_matched_by_the_soname_in_its_index() {
    load_addresses
    mkdir tree
    patchelf --set-soname /build/libcore.so.1 libcrash.so
    symdex convert libcrash.so -o full
    symdex convert full --detail=lines -o tree/libcore.so.1.2.3.symdex
    mv libcrash.so renamed
    rm libcrash.so.symdex
    assert_equal "$(symdex info --json tree/*.symdex | jq -r .soname)" libcore.so.1
    assert_matches "$(symdex info full)" 'soname +libcore.so.1'
    local candidate
    for candidate in full renamed; do
        assert_equal "$(filter_text "${FRAME/libcrash.so/libcore.so.1}" -e "$candidate")" "$CALLERS"
    done
    assert test -n "$(filter_text "${FRAME/libcrash.so/libcore.so.1}" -e tree)"
    assert_equal "$(filter_text "${FRAME/libcrash.so/libcore.so.2}" -e tree)" ''
}

test_a_sidecar_is_used_without_its_binary() {
    load_addresses
    rm libcrash.so
    assert_equal "$(filter_text "$FRAME")" "$CALLERS"
}

test_two_builds_of_one_name_are_distinguished_by_directory_or_not_used() {
    load_addresses
    mkdir -p tree/lib tree/lib64
    mv libcrash.so tree/lib64
    gcc -g -shared -fPIC "$LOGS/library.c" -o tree/lib/libcrash.so
    assert_equal "$(filter_text "/system/lib64${FRAME#.}" -e tree)" "$CALLERS"
    run 0 symdex filter -e tree <<<"/opt${FRAME#.}"
    assert_equal "$out" "/opt${FRAME#.}"
    assert_contains "$err" 'may be tree/lib/libcrash.so or tree/lib64/libcrash.so'
}

test_a_sysroot_confines_every_path() {
    load_addresses
    mkdir -p root/lib root/real
    cp libcrash.so root/real
    ln -s /real/libcrash.so root/lib/libcrash.so
    ln -s "$PWD/libcrash.so" root/libcrash.so
    assert_equal "$(filter_text "/lib${FRAME#.}" --sysroot root)" "$CALLERS"
    assert_equal "$(filter_text "${FRAME#.}" --sysroot root)" ''
    assert_equal "$(filter_text "/..${FRAME#.}" --sysroot root)" ''
    assert_equal "$(filter_text "$PWD${FRAME#.}" --sysroot root)" ''
}

test_wrong_arguments_are_named() {
    run 1 symdex filter -e missing
    assert_contains "$err" 'cannot open missing'
    run 1 symdex filter -e variables
    assert_contains "$err" 'variables is neither'
    run 1 symdex filter --sysroot missing
    assert_contains "$err" 'missing: No such file'
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 \
        run 1 strace -qq -o trace -e inject=openat2:error=ENOSYS symdex filter --sysroot .
    assert_contains "$err" 'Linux 5.6'
    run 1 symdex filter missing.log
    assert_contains "$err" 'cannot open missing.log'
    run 2 symdex filter libcrash.so
    assert_contains "$err" 'with -e'
    run 2 symdex filter --base 1000
    assert_contains "$err" 'with -e'
    run 1 sh -c 'echo text | symdex filter >/dev/full'
    assert_contains "$err" 'No space left'
}

# ---- Kinds of frame ----

test_android_frames_are_taken_as_they_are() {
    load_addresses
    mkdir -p symbols/system/lib64
    mv libcrash.so symbols/system/lib64
    local prefix='01-05 12:00:00.123  4242  4242 F DEBUG   :      '
    assert_equal "$(filter_text "$(printf "$prefix#%02d pc %016x  %s\n" \
        0 "$FAULT" "/system/lib64/libcrash.so (store(int*)+0) (BuildId: $ID)" \
        1 $((RETURN - 1)) '/system/lib64/libcrash.so' \
        2 "$FAULT" '<anonymous:7b4000>' \
        3 "$FAULT" '/system/lib64/libcrash.so (BuildId: 0123456789abcdef)')" --sysroot symbols)" \
        "$(print_library_frames)"
    assert_equal "$(filter_text "#00  pc $FAULT  /data/app/~~a==/base.apk!libcrash.so (offset 0x1000)" \
        -e symbols)" "$STORE"
}

test_a_thread_sanitizer_frame_has_no_address_and_no_directory() {
    load_addresses
    assert_equal "$(filter_text "    #0 <null> <null> (libcrash.so+$FAULT) (BuildId: $ID)")" "$STORE"
}

test_the_frame_after_a_trampoline_in_the_vdso_is_the_faulting_one() {
    load_addresses
    run 0 symdex filter <<<"linux-vdso.so.1(__kernel_rt_sigreturn+0x0)[0xffff8000]
./libcrash.so(+$FAULT)[$FAULT]
$FRAME"
    assert_equal "$(extract_frames <"$OUT")" "$(print_library_frames)"
    assert_equal "$err" ''
}

test_abseil_leaves_the_pc_out_so_a_return_address_follows_the_trampoline() {
    load_addresses
    assert_equal "$(filter_text "PC: @     $FAULT  (unknown)  (unknown)
    @     0x7f0000001000       1200  __restore_rt
    @     $RETURN         16  (unknown)" -e libcrash.so --base 0)" "$(print_library_frames)"
}

# ---- The kernel ----

test_an_oops_is_exact_at_the_pc_and_one_byte_earlier_in_the_call_trace() {
    load_addresses
    local binary suffix pc call label
    for binary in vmlinux my-driver.ko; do
        suffix=$([[ $binary == vmlinux ]] || echo ' [my_driver]')
        pc=$(format_kernel_frame "$binary" enter "$(get_return_address "$binary" enter)")$suffix
        call="[  12.5]  ? $pc"
        assert_equal "$(filter_text "$call" -e vmlinux -e my-driver.ko)" "$CALLERS"
        for label in 'RIP: 0010:' 'pc : ' 'PC is at ' 'NIP [c0000000000123ab] ' 'EIP: ' ' epc : ' \
            'RIP: 0010:[<ffffffff81000000>]  [<ffffffff81000000>] ' 'WARNING: CPU: 0 PID: 1 at a.c:1 '; do
            assert_equal "$(filter_text "[  12.5] $label$pc" -e . | sed -n 1p)" \
                "relay library.c:$(($(find_line "$LOGS/library.c" 'call of store') + 1))"
        done
    done
}

test_the_pc_of_an_oops_is_known_in_color_in_json_and_after_any_prefix() {
    local pc expected label
    pc=$(format_kernel_frame vmlinux enter "$(get_return_address vmlinux enter)")
    expected=$(filter_text "RIP: 0010:$pc" -e vmlinux)
    for label in 'RIP: 0010:' 'pc : '; do
        echo "<4>[   12.500000] $label$pc" >oops
        assert_equal "$(filter_text "$(dmesg --color=always --file oops)" -e vmlinux)" "$expected"
    done
    for label in 'Oops\nRIP: 0010:' 'Jan  5 RIPLEY kernel: RIP: 0010:' 'Jan  5 epc-1 kernel: epc : '; do
        assert_equal "$(filter_text "$label$pc" -e vmlinux)" "$expected"
    done
}

test_the_release_in_an_oops_selects_among_the_kernels_of_a_directory() {
    mkdir boot
    mv vmlinux boot/vmlinux-6.1.0-9
    mv libcrash.so boot/vmlinux-6.1.0-8
    assert_equal "$(filter_text $'Not tainted 6.1.0-9 #1\n probe+0x2/0x10' -e boot)" \
        "probe $(get_location kernel.c 'short probe')"
}

test_an_arm64_call_trace_repeats_the_pc() {
    local pc
    pc=$(format_kernel_frame vmlinux enter "$(get_return_address vmlinux enter)")
    assert_equal "$(filter_text "pc : $pc"$'\n'" $pc" -e vmlinux | tail -n 2)" "$(filter_text "pc : $pc" -e vmlinux)"
    assert_equal "$(filter_text " $pc (P)" -e vmlinux)" "$(filter_text "pc : $pc" -e vmlinux)"
    assert_equal "$(filter_text "lr : $pc" -e vmlinux)" "$(print_library_frames | tail -n 2)"
}

# build_foreign_kernel TARGET [FLAG...]: `vmlinux`, in which PC is the first byte of line 4.
build_foreign_kernel() {
    printf '%s\n' 'volatile int counter;' 'void probe(int *pointer) {' 'counter = 1;' '*pointer = 2; }' \
        'void _stext(void) {} void el1h_64_irq(void) {} void ret_from_exception(void) {}' \
        'void asm_exc_page_fault(void) {}' >foreign.c
    clang-22 "--target=$1" "${@:2}" -g -fuse-ld=lld -nostdlib -static -Wl,-e,_stext foreign.c -o vmlinux
    local start size address
    read -r start size < <(llvm-nm-22 -S vmlinux | awk '$4 == "probe" { print $1, $2 }')
    address=$(llvm-dwarfdump-22 --debug-line vmlinux | awk '/^0x/ && $2 == 4 && !seen++ { print $1 }')
    OFFSET=$((address - (0x$start & ~1))) SIZE=$(format_hex "0x$size")
    PC=probe+$(format_hex "$OFFSET")/$SIZE
}

# assert_line LINE TEXT...: the last frame in `probe` of each text is at that line.
assert_line() {
    local text
    for text in "${@:2}"; do
        assert_equal "$text: $(symdex filter -e vmlinux <<<"$text" |
            sed -nE 's/.* in probe at [^ ]*foreign.c:([0-9]+).*/\1/p' | tail -n 1)" "$text: $1"
    done
}

# format_frame FUNCTION: a frame inside it.
format_frame() {
    echo " $1+0x2/$(format_hex "0x$(llvm-nm-22 -S vmlinux | awk -v name="$1" '$4 == name { print $2 }')")"
}

test_each_architecture_has_its_own_exact_frames() {
    local newline=$'\n'
    build_foreign_kernel powerpc64le-linux-gnu
    assert_line 4 "--- interrupt: 300 at $PC" "---- interrupt: 500 at $PC" "--- Exception: 901 at $PC"
    assert_line 3 "    LR = $PC" "LR [c000000000001000] $PC" "[c0000000] [c0000010] $PC (unreliable)"
    build_foreign_kernel aarch64-linux-gnu
    assert_line 4 " $PC (PK)" "$(format_frame el1h_64_irq)$newline $PC" "WARNING: CPU: 0 at a.c:1 $PC"
    assert_line 3 "$(format_frame _stext)$newline $PC" "pc : $PC${newline}Not tainted 6.1.0 #1$newline $PC"
    build_foreign_kernel riscv64-linux-gnu
    assert_line 4 "epc : $PC" "$(format_frame ret_from_exception)${newline}[<ffffffff80001000>] $PC"
    assert_line 3 " ra : $PC"
    build_foreign_kernel x86_64-linux-gnu
    assert_line 4 "$(format_frame asm_exc_page_fault)$newline $PC"
    assert_line 3 " ?$(format_frame asm_exc_page_fault)$newline $PC"
    build_foreign_kernel loongarch64-linux-gnu
    assert_line 4 "  ERA: 9000000000001000 $PC" "era   : 9000000000001000 $PC"
    build_foreign_kernel s390x-linux-gnu
    assert_line 4 "Krnl PSW : 0704e00180000000 0000000000001000 ($PC)" \
        "Last Breaking-Event-Address:$newline [<0000000000001000>] $PC"
    assert_line 3 "([<0000000000001000>] $PC)"
    build_foreign_kernel mipsel-linux-gnu
    assert_line 4 "epc   : 80001000 $PC${newline}[<80001000>] $PC"
    assert_line 3 "ra    : 80001000 $PC" "WARNING: CPU: 0 at a.c:1 $PC"
    build_foreign_kernel armv7-linux-gnueabi -mthumb
    assert_line 4 " __irq_svc from $PC" "[<c0001000>] (__dabt_svc) from [<c0001000>] ($PC)"
    assert_line 3 " callee from probe+$(format_hex "OFFSET + 1")/$SIZE" "WARNING: CPU: 0 at a.c:1 $PC"
    assert_line 2 "Workqueue: probe+0x1/$SIZE"
}

test_one_function_of_another_size_rejects_the_whole_call_trace() {
    assert_equal "$(filter_text $' probe+0x2/0x10\n probe+0x2/0x501' -e vmlinux)" ''
    assert_equal "$(filter_text $' probe+0x2/0x10\n bpf_prog_1+0x2/0x501' -e vmlinux)" \
        "probe $(get_location kernel.c 'short probe')"
}

test_the_build_id_in_the_header_of_an_oops_must_match() {
    local header='CPU: 0 PID: 1 Comm: sh Not tainted 6.1.0 #1' frame=$'\n probe+0x2/0x10'
    assert_equal "$(filter_text "$header $(get_build_id libcrash.so | tr 0-9a-f 1-9a-f0)$frame" -e vmlinux)" ''
    assert_equal "$(filter_text "$header $(get_build_id vmlinux)$frame" -e vmlinux)" \
        "probe $(get_location kernel.c 'short probe')"
}

test_every_form_of_call_is_accepted_and_nothing_else() {
    local target calls call
    while IFS='|' read -r target calls; do
        { echo 'caller: nop' && tr '|' '\n' <<<"$calls" && printf 'nop\n%.0s' {1..9}; } >calls.s
        clang-22 "--target=$target" -g -shared -nostdlib -fuse-ld=lld calls.s -o calls.so
        llvm-objdump-22 -d --no-show-raw-insn calls.so |
            awk -F: '/^ *[0-9a-f]+:/ && count++ > 1 { print "0x" $1 }' | tr -d ' ' >addresses
        call=$(tr '|' '\n' <<<"$calls" | wc -l)
        sed 's,.*,./calls.so(+&) [&]\n,' addresses | symdex filter 2>/dev/null | grep . >output
        assert_equal "$(head -n "$call" output | grep -c calls.s:)" "$call"
        assert_equal "$(grep -c calls.s: output)" "$call"
    done <<'END'
x86_64-linux|call caller|call *%rax|call *%r11|call *(%rax)|call *8(%rbp)|call *(%rsp)|call *8(%rsp)|call *999(%rax)|call *999(%rax,%rbx,8)|call *999(,%rbx,8)|call *9(%rip)
aarch64-linux|bl caller|blr x3|.inst 0xd73f0822|.inst 0xd63f0c3f
END
}

test_static_functions_of_one_name_are_distinguished_by_size_or_all_shown() {
    assert_equal "$(filter_text ' probe+0x2/0x10' -e vmlinux)" "probe $(get_location kernel.c 'short probe')"
    assert_equal "$(filter_text ' probe+0x2/0x30' -e vmlinux)" "probe $(get_location kernel.c 'long probe')"
    run 0 symdex filter -e vmlinux <<<' twin+0x2/0x10'
    assert_equal "$(extract_frames <"$OUT")" "twin $(get_location kernel.c 'first twin')"$'\n'"twin $(get_location kernel.c 'second twin')"
    assert_contains "$out" ' or in twin'
}

test_a_function_of_another_size_or_build_is_another_kernel() {
    run 0 symdex filter -e vmlinux <<<' probe+0x2/0x500'
    assert_equal "$out" ' probe+0x2/0x500'
    assert_contains "$err" 'vmlinux has no probe of 0x500 bytes'
    assert_equal "$(filter_text ' probe+0x2/0x30 [my_driver 0123abcd]' -e .)" ''
    assert_equal "$(filter_text " probe+0x2/0x30 [my_driver $(get_build_id my-driver.ko)]" -e .)" \
        "probe $(get_location kernel.c 'long probe')"
}

test_the_release_in_an_oops_finds_the_debug_package() {
    local debug=root/usr/lib/debug release=6.1.0-9-amd64
    mkdir -p "$debug/boot" "$debug/lib/modules/$release/kernel/fs"
    mv vmlinux "$debug/boot/vmlinux-$release"
    mv my-driver.ko "$debug/lib/modules/$release/kernel/fs"
    local line
    for line in "CPU: 0 PID: 1 Comm: sh Tainted: G   W  $release #1 Debian 6.1.27-1" \
        "Linux version $release (builder) (gcc (Debian 12) 12.2.0) #1 SMP"; do
        assert_equal "$(filter_text "$line"$'\n probe+0x2/0x10\n probe+0x2/0x30 [my_driver]' --sysroot root)" \
            "probe $(get_location kernel.c 'short probe')"$'\n'"probe $(get_location kernel.c 'long probe')"
    done
}

test_bare_kernel_addresses_are_resolved_by_stext() {
    mv vmlinux image.elf
    assert_equal "$(filter_text "$(printf ' [<%x>]' $(($(get_return_address image.elf enter) + 0x2e00000)))" \
        -e image.elf --stext "$(get_symbol_address image.elf _stext 0x2e00000)")" "$(print_library_frames | tail -n 2)"
}

# ---- Markup ----

write_markup() {
    load_addresses
    mkdir -p "debug/.build-id/${ID:0:2}"
    cp libcrash.so "debug/.build-id/${ID:0:2}/${ID:2}.debug"
    local fault return
    fault=$(format_hex "0x7f0000000000 + FAULT") return=$(format_hex "0x7f0000000000 + RETURN")
    cat >log <<END
before
{{{reset}}}
{{{module:0:libcrash.so:elf:$ID}}}
{{{mmap:0x7f0000001000:0x200000:load:0:rwx:0x1000}}}
{{{mmap:0x7f0000000000:4096:load:0:R:0}}}
{{{module:0x1f:gone.so:elf:abcd}}}
between
{{{mmap:0x5000:0x1000:load:31:rx:0x0}}}
{{{bt:0:$fault:pc}}}
12:00 {{{bt:1:$return:ra}}} tail
{{{bt:12:$return}}}
{{{bt:2:0x7f0000000010}}} {{{bt:3:0x5010}}} {{{bt:4:0x9}}}
at {{{pc:$fault}}} and {{{pc:$return:ra}}} and {{{pc:0x7f0000000010}}}
{{{data:$(format_hex "0x7f0000000008 + $(get_symbol_address libcrash.so buffer)")}}} {{{symbol:_ZN2ns4workEi}}} {{{other:1}}}
{{{reset}}}
{{{bt:0:$fault:pc}}}
END
}

test_filter_markup_prints_what_llvm_symbolizer_prints() {
    write_markup
    {
        printf 'p {{{module:0:a:elf:ab}}} q\np {{{mmap:0x10:0x10:load:0:r:0}}}\n'
        printf '{{{mmap:0x18:0x10:load:0:r:0}}}\n{{{module:0:b:elf:ab}}}\n{{{mmap:0x50:1:load:7:r:0}}}\n'
        printf '\033[34mblue {{{symbol:a}}} \033[1m{{{pc:0x11}}}\033[0m {{{bt:x}}} \033[31mred\nend'
    } >>log
    sed 's/$/\r/' log >crlf
    local input option
    for input in log crlf; do
        for option in --color=never --color=always; do
            local options=(--filter-markup --debug-file-directory=debug --no-debuginfod "$option")
            assert_same_files <("$COMPAT/llvm-symbolizer" "${options[@]}" <"$input" 2>/dev/null | cat -v) \
                <(llvm-symbolizer-22 "${options[@]}" <"$input" 2>/dev/null | cat -v)
        done
    done
}

test_filter_keeps_markup_that_it_cannot_show_and_the_text_around_context() {
    write_markup
    run 0 symdex filter <log
    assert_equal "$(extract_frames <"$OUT")" "$(print_library_frames)"$'\n'"$CALLERS"
    assert_contains "$out" '[[[ELF module #0x0 "libcrash.so"'
    assert_contains "$out" '{{{bt:3:0x5010}}} {{{bt:4:0x9}}}'
    assert_contains "$out" 'buffer ns::work(int) {{{other:1}}}'
    run 0 symdex filter < <(sed 's/^/12:00 /' log)
    assert_equal "$(extract_frames <"$OUT")" "$(print_library_frames)"$'\n'"$CALLERS"
    assert_contains "$out" '12:00 {{{mmap:0x5000:0x1000:load:31:rx:0x0}}}'
}

test_markup_takes_8192_modules_and_no_more() {
    run 0 symdex filter < <(seq -f '{{{module:%g:a:elf:ab}}}' 8193)
    assert_equal "$(grep -c 'ELF module' "$OUT")" 8192
    assert_equal "$err" 'symdex: warning: {{{module:8193:a:elf:ab}}}: too many modules'
}

run_tests "$@"
