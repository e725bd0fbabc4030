#!/bin/bash
# `symdex filter` on the traces of debuggers, profilers, run-time systems and crash reporters.
# A program that Debian lacks, or that needs privileges, is represented by a template of its output.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_logs.sh"

BASE=0x7f0000000000

setup_file() {
    gcc "${OPTIMIZED[@]}" -fPIC -shared -Wl,--build-id "$LOGS/library.c" -o libcrash.so
    # shellcheck disable=SC2016 # the loader expands it
    gcc "${OPTIMIZED[@]}" -Wl,--build-id "$LOGS/crash.c" -L. -lcrash '-Wl,-rpath,$ORIGIN' -o app
    echo "$(get_symbol_address libcrash.so store) $(get_return_address libcrash.so enter)" >addresses
    convert_and_strip app libcrash.so
}

load_addresses() {
    read -r FAULT RETURN <addresses
    ID=$(get_build_id libcrash.so)
}

print_crash_frames() {
    print_library_frames
    echo "main $(get_location crash.c 'call of enter')"
}

# assert_frames EXPECTED [OPTION...]: the fixtures' frames in the file `log`, also with CRLF and
# after a second run of the filter.
assert_frames() {
    run 0 symdex filter "${@:2}" log
    assert_equal "$(extract_frames <"$OUT")" "$1"
    assert_same_files <(symdex filter "${@:2}" <"$OUT" 2>/dev/null) "$OUT"
    assert_equal "$(sed 's/$/\r/' log | symdex filter "${@:2}" 2>/dev/null | extract_frames)" "$1"
}

# Replaces libcrash.so with another build, and checks that no frame of `log` gets a line from it.
assert_rebuilt_library_is_rejected() {
    gcc -g -O0 -fPIC -shared -Wl,--build-id "$LOGS/library.c" -o libcrash.so
    rm libcrash.so.symdex
    run 0 symdex filter "$@" < <(cat log)
    assert_lacks "$out" library.c
    assert_contains "$err" libcrash.so
}

run_gdb() {
    gdb -nx -batch -iex 'set debuginfod enabled off' "$@" 2>&1 || true
}

# ---- Debuggers ----

test_a_gdb_backtrace_uses_the_mappings_before_or_after_it() {
    run_gdb -ex run -ex bt -ex 'info proc mappings' app | sed -n '/^#0/,$p' >log
    [[ -s log ]] || skip 'gdb cannot trace a process here'
    assert_frames "$(print_crash_frames)"
    run_gdb -ex run -ex 'info proc mappings' -ex bt app >log
    assert_frames "$(print_library_frames | sed -n 1p && print_crash_frames)" # with the stop line
    assert_rebuilt_library_is_rejected
}

test_the_frame_after_gdbs_signal_handler_line_is_the_pc() {
    run_gdb -ex 'handle SIGSEGV nostop pass' -ex 'set breakpoint pending on' \
        -ex 'break backtrace_symbols_fd' -ex 'run descriptor' -ex bt -ex 'info proc mappings' app >log
    grep -q '^#0' log || skip 'gdb cannot trace a process here'
    assert_contains "$(<log)" '<signal handler called>'
    assert_equal "$(symdex filter log | extract_frames | tail -n 4)" "$(print_crash_frames)"
}

test_gdb_and_eu_stack_read_a_core_dump() {
    run_gdb -ex run -ex 'gcore core' app >/dev/null
    [[ -f core ]] || skip 'gdb cannot trace a process here'
    run_gdb -ex 'info proc mappings' app core | grep -v '^#' >mappings
    run_gdb -ex bt app core | grep '^#' | uniq | cat - mappings >log
    assert_frames "$(print_crash_frames)"
    eu-stack --core core | cat - mappings >log
    assert_frames "$(print_crash_frames)"
    eu-stack -b -m --core core >log
    assert_frames "$(print_crash_frames)" -e app.symdex -e libcrash.so.symdex
    eu-stack -b --core core >log
    mkdir indexes
    mv ./*.symdex indexes
    rm app libcrash.so
    assert_frames "$(print_crash_frames)" -e indexes
}

# ---- perf ----

# assert_profile PERF_RECORD_OPTION...: every sample of `app` in `spin` has the right lines.
assert_profile() {
    perf record -q -N -e cpu-clock:u -F 500 "$@" -o perf.data ./app || skip 'perf record is not permitted'
    perf script -i perf.data --show-mmap-events >log
    symdex filter log 2>/dev/null | extract_frames | sort | uniq -c | sort -rn >counts
    local expected
    expected=$([[ $# == 0 ]] || echo "main $(get_location spin.c 'call of spin')"
        echo "spin $(get_location spin.c 'the loop')")
    assert_equal "$(head -n "$(wc -l <<<"$expected")" counts | cut -c 9- | sort)" "$expected"
}

test_perf_script_has_lines_with_each_unwinder() {
    gcc -g -O0 -Wl,--build-id "$LOGS/spin.c" -o app
    convert_and_strip app
    assert_profile
    run 0 symdex filter < <(perf script -i perf.data)
    assert_contains "$err" --show-mmap-events
    assert_profile -g
    gcc -g -O0 -no-pie -Wl,--build-id "$LOGS/spin.c" -o app
    convert_and_strip app
    assert_profile --call-graph dwarf,1024
}

test_perf_chains_may_have_offsets_or_run_time_addresses() {
    load_addresses
    local line='\t%16x %s (%s)\n' library=$PWD/libcrash.so
    # shellcheck disable=SC2059 # the format is in a variable
    {
        echo 'app 1 1.0: 1 cpu-clock: '
        printf "$line" 0xffffffff81000000 asm_exc_page_fault+0x22 '[kernel.kallsyms]' \
            "$FAULT" store+0x0 inlined "$FAULT" '[unknown]' "$library" "$RETURN" enter+0x5 "$library"
    } >log
    assert_frames "$(print_library_frames)"
    # shellcheck disable=SC2059
    printf "$line" $((BASE + FAULT)) '[unknown]' "$library+$(format_hex "$FAULT")" \
        $((BASE + RETURN - 1)) '[unknown]' "$library+$(format_hex "RETURN - 1")" >log
    assert_frames "$(print_library_frames)"
    {
        echo "app 1 1.0: PERF_RECORD_MMAP2 1/1: [$(format_hex "BASE + 0x1000")(0x1000) @ 0x1000 <$ID>]: r-xp $library"
        sed 's/+0x[0-9a-f]*)/)/' log
    } >mapped
    mv mapped log
    assert_frames "$(print_library_frames)"
    assert_rebuilt_library_is_rejected
}

test_perf_frames_in_the_kernel_are_placed_by_stext() {
    build_kernel
    printf '\t%16x [unknown] ([kernel.kallsyms])\n' "$(get_symbol_address vmlinux store)" \
        "$(get_return_address vmlinux enter)" >log
    assert_frames "$(print_library_frames)" -e vmlinux --stext "$(get_symbol_address vmlinux _stext)"
    assert_frames ''
    assert_contains "$err" 'frames in [kernel.kallsyms]'
}

# ---- Run-time systems ----

test_a_jvm_error_file_needs_no_option() {
    gcc -g -O0 -fPIC -shared "$LOGS/native.c" -o libnative.so
    convert_and_strip libnative.so
    (ulimit -c 0 && java -XX:ErrorFile=log -XX:TieredStopAtLevel=1 -XX:-CreateCoredumpOnCrash \
        "$LOGS/Crash.java" "$PWD/libnative.so" >/dev/null) || true
    local fault
    fault="store $(get_location native.c 'the fault')"
    mkdir elsewhere
    mv log elsewhere
    cd elsewhere
    assert_frames "$fault"$'\n'"$fault"$'\n'"Java_Crash_crash $(get_location native.c 'call of store')"
    gcc -g -O0 -fPIC -shared -fpatchable-function-entry=7 "$LOGS/native.c" -o ../libnative.so
    run 0 symdex filter < <(cat log)
    assert_lacks "$out" native.c
    assert_contains "$err" 'libnative.so is not the build that wrote the log'
}

test_std_stacktrace_and_boost_use_the_map_that_follows() {
    local flags
    for flags in '-std=c++23 -lstdc++exp' -DBOOST; do
        # shellcheck disable=SC2086 # several flags
        g++ -g -O0 "$LOGS/stacktrace.cc" $flags -o app
        convert_and_strip app
        ./app >log
        assert_frames "print_stack $(get_location stacktrace.cc 'capture of the stack')
main $(get_location stacktrace.cc 'call of print_stack')"
    done
}

test_a_python_c_stack_is_read_as_glibcs() {
    load_addresses
    printf '  Binary file "%s", at %s [0x%x]\n' \
        linux-vdso.so.1 __kernel_rt_sigreturn+0x0 0xffff8000 \
        ./libcrash.so "+$(format_hex "$FAULT")" $((BASE + FAULT)) \
        ./libcrash.so enter+0x5 $((BASE + RETURN)) >log
    assert_frames "$(print_library_frames)"
    assert_equal "$(jq -cR '{text: .}' log | symdex filter | jq -r .text | sed 's/, inlined/\n&/' |
        extract_frames)" "$(print_library_frames)"
    assert_rebuilt_library_is_rejected
}

test_a_node_trace_is_placed_by_a_load_address() {
    load_addresses
    printf ' 1: 0x%x  [node]\n 2: 0x1234 \n 3: 0x%x enter(char const*) [node]\n' \
        $((BASE + RETURN)) $((BASE + RETURN)) >log
    assert_frames "$(print_library_frames | tail -n 2 && print_library_frames | tail -n 2)" \
        -e libcrash.so --base "$BASE"
    run 0 symdex filter log
    assert_contains "$err" 'no memory map'
    run 0 symdex filter -e libcrash.so --base "$BASE" log
    assert_contains "$err" '0x1234 is in no known mapping'
    assert_rebuilt_library_is_rejected -e libcrash.so --base "$BASE"
}

# ---- Crash reporters ----

write_systemd_log() {
    printf '                %s\n' "$@" 'Stack trace of thread 42:' >log
    printf '                #%-2u 0x%016x %s (%s + 0x%x)\n' 0 $((BASE + FAULT)) n/a libcrash.so "$FAULT" \
        1 $((BASE + RETURN)) enter libcrash.so "$RETURN" 2 4096 n/a n/a 0 >>log
}

test_a_systemd_report_uses_its_build_ids() {
    load_addresses
    cp libcrash.so.symdex renamed.symdex
    local line
    for line in "Module libcrash.so with build-id $ID" "Module /lib/libcrash.so from deb a, build-id=$ID"; do
        write_systemd_log "$line" 'Module app with build-id abcd'
        assert_frames "$(print_library_frames)" -e renamed.symdex
    done
    write_systemd_log 'Module libcrash.so with build-id abcd'
    assert_frames '' -e libcrash.so
    assert_contains "$err" 'libcrash.so with build ID abcd'
    write_systemd_log
    assert_frames "$(print_library_frames)" -e libcrash.so
    assert_rebuilt_library_is_rejected -e libcrash.so
}

test_the_kernels_segfault_line_is_checked_against_its_code() {
    load_addresses
    local pc start code mapping
    pc=$(printf %016x $((BASE + FAULT))) start=$(printf %x $((BASE + 0x1000)))
    code=$(od -An -v -tx1 -w64 -j $((FAULT - 42)) -N 64 libcrash.so | awk '{ $43 = "<" $43 ">"; print }')
    for mapping in "$start+1000" "$(printf %x "$FAULT"),$start+1000"; do
        echo "traps: app[7] general protection fault ip:$pc sp:7ffd1c error:0 in libcrash.so[$mapping]" >log
        assert_frames "$(print_library_frames | sed -n 1p)"
        printf '[ 12.5] %s\n' "app[7]: segfault at 0 ip $pc sp 00007ffd1c error 6 in libcrash.so[$mapping] likely on CPU 1" \
            "Code: $code" >log
        assert_frames "$(print_library_frames | sed -n 1p)"
    done
    assert_rebuilt_library_is_rejected
}

test_an_apple_report_uses_the_uuids_of_its_binary_images() {
    clang-22 -target arm64-apple-macos12 -g -O2 -c "$LOGS/library.c"
    ld64.lld-22 -arch arm64 -platform_version macos 12 12 -e _enter library.o -o program
    dsymutil-22 program
    symdex convert program -o renamed.symdex
    local uuid fault return image
    uuid=$(llvm-dwarfdump-22 --uuid program | cut -d ' ' -f 2)
    fault=$(($(get_symbol_address program _store) + 4 - 0x100000000)) # the second instruction stores
    return=$(llvm-objdump-22 -d --no-show-raw-insn program | awk '/\tbl\t/ { sub(":", ""); print "0x" $1 }')
    return=$((return + 4 - 0x100000000))
    write_report() {
        printf 'Thread 0 Crashed:\n0   My App    \t0x%016x 0x104000000 + %d\n1   My App    \t0x%016x enter + 16\n' \
            $((0x104000000 + fault)) "$fault" $((0x104000000 + return))
        printf '\nBinary Images:\n  0x104000000 -  0x104007fff %s /Applications/My App\n' "$1"
    }
    for image in "+My App (1.0 - 1) <$uuid>" "My App arm64  <$(tr -d - <<<"${uuid,,}")>"; do
        write_report "$image" >log
        assert_frames "$(print_library_frames)" -e renamed.symdex
    done
    # The second report is of another build, at the same address.
    cp renamed.symdex 'My App.symdex'
    write_report "My App arm64  <$(printf %032d 1)>" >>log
    assert_frames "$(print_library_frames)" -e 'My App.symdex'
    assert_contains "$err" "with build ID $(printf %032d 1)"
}

test_an_lto_kernel_prints_names_without_their_suffix() {
    build_kernel
    local suffix
    for suffix in .llvm.1234567 .42 "\$$(printf %032x 171)"; do
        objcopy --redefine-sym "probe=probe$suffix" vmlinux renamed
        assert_equal "$(symdex filter -e renamed <<<$' probe+0x2/0x10\n probe+0x2/0x30' | extract_frames | cut -d ' ' -f 2)" \
            "$(get_location kernel.c 'short probe' && get_location kernel.c 'long probe')"
    done
    objcopy --redefine-sym probe=probe.cold vmlinux renamed
    assert_equal "$(symdex filter -e renamed <<<' probe+0x2/0x10' 2>/dev/null)" ' probe+0x2/0x10'
}

# ---- Reading ahead ----

print_gdb_frames() {
    printf '#%d  0x%016x in ?? ()\n' 0 $((BASE + FAULT)) 1 $((BASE + RETURN))
}

# print_mapping PATH
print_mapping() {
    printf '%x-%x r-xp 00001000 fe:00 1234   %s\n' $((BASE + 0x1000)) $((BASE + 0x2000)) "$1"
}

test_a_map_is_found_768_kib_after_its_frames_wherever_they_are() {
    load_addresses
    local size
    for size in 0 65500 250000 1000000; do
        {
            seq -f '0x%097g' $((size / 100)) && echo && print_gdb_frames
            seq -f '%099g' 7800 && print_mapping "$PWD/libcrash.so"
        } >log
        assert_equal "$(symdex filter log | extract_frames)" "$(print_library_frames)"
    done
    { print_gdb_frames && seq -f '%099g' 11000 && print_mapping "$PWD/libcrash.so"; } >log
    run 0 symdex filter log
    assert cmp "$OUT" log
    assert_contains "$err" 'no memory map'
}

test_each_process_in_a_log_has_its_own_map() {
    load_addresses
    { print_gdb_frames && print_mapping /missing && print_gdb_frames && print_mapping "$PWD/libcrash.so"; } >log
    assert_frames "$(print_library_frames)"
    { print_mapping "$PWD/libcrash.so" && print_gdb_frames && print_mapping /missing && print_gdb_frames; } >log
    assert_frames "$(print_library_frames)"
    assert_contains "$err" 'found no binary for /missing'
}

test_no_break_spaces_may_align_a_pasted_trace() {
    load_addresses
    { print_gdb_frames | sed 's/  / \xc2\xa0/' && print_mapping "$PWD/libcrash.so"; } >log
    assert_frames "$(print_library_frames)"
}

test_a_map_may_follow_its_frames_in_one_json_string() {
    load_addresses
    { print_gdb_frames && print_mapping "$PWD/libcrash.so"; } | jq -cRs '{text: .}' >log
    assert_equal "$(symdex filter log | jq -r .text | sed 's/, inlined/\n&/' | extract_frames)" \
        "$(print_library_frames)"
}

test_a_frame_whose_map_never_comes_does_not_stall_a_pipe() {
    load_addresses
    coproc symdex filter 2>/dev/null
    local line
    print_gdb_frames >&"${COPROC[1]}"
    read -r -t 60 line <&"${COPROC[0]}"
    assert_equal "$line" "$(print_gdb_frames | sed -n 1p)"
}

# ---- Nothing is skipped in silence ----

test_a_named_log_without_frames_gets_one_warning() {
    load_addresses
    print_gdb_frames | iconv -t UTF-16 >log
    run 0 symdex filter log
    assert cmp "$OUT" log
    assert_matches "$err" '^symdex: warning: found no stack frame to symbolize in log; [^'$'\n'']*UTF-8$'
}

test_a_frame_may_be_followed_by_in() {
    load_addresses
    echo "./libcrash.so(+$RETURN) [$RETURN] in thread 3" >log
    run 0 symdex filter log
    assert_matches "$out" 'in relay at .* in thread 3$'
    assert_same_files <(symdex filter --color <"$OUT") "$OUT"
}

test_each_frame_that_stays_unchanged_has_a_warning() {
    load_addresses
    local frame expected
    while IFS='|' read -r frame expected; do
        run 0 symdex filter -e libcrash.so --base "$BASE" <<<"$frame"
        assert_equal "$out" "$frame"
        assert_contains "$err" "$expected"
    done <<END
#0  0x0000000000001000 in ?? ()|0x1000 is in no known mapping
[0x401000]|0x401000 is in no known mapping
 [<ffffffff81000000>]|--stext
#0 0x1 (./libcrash.so+0x10)|has no function or line
#0 0x1 (./libcrash.so+$FAULT) (BuildId: abc|truncated
C  [libcrash.so+0x7000000]|no segment contains 0x7000000
END
    run 0 symdex filter < <(printf '%1048576s\n' '[0x401000]')
    assert_contains "$err" 'a line exceeds'
    run 0 symdex filter < <(print_gdb_frames | sed 's/ /\xc2\xa0/g')
    assert_contains "$err" 'no-break spaces'
}

run_tests "$@"
