#!/bin/bash
# Real programs, stripped, crash under ASLR; what they print goes through `symdex filter`.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_logs.sh"

# capture_crash COMMAND...: leaves what it printed in the file `log`.
capture_crash() {
    ulimit -c 0
    if "$@" 2>log; then fail "did not crash: $*"; fi
}

# build_app LAYOUT COMPILER FLAG...: `app`, with library.c in it (pie, no-pie) or beside it (shared).
build_app() {
    local layout=$1 compiler=("${@:2}" '-Wl,--build-id')
    if [[ $layout == shared ]]; then
        "${compiler[@]}" -fPIC -shared "$LOGS/library.c" -o libcrash.so
        "${compiler[@]}" "$LOGS/crash.c" -L. -lcrash "-Wl,-rpath,$PWD" -o app
        convert_and_strip libcrash.so
    else
        "${compiler[@]}" "-f$layout" "-$layout" "$LOGS/crash.c" "$LOGS/library.c" -o app
    fi
    convert_and_strip app
}

print_sanitizer_frames() {
    print_library_frames
    echo "main $(get_location crash.c 'call of enter')"
}

print_handler_frames() {
    echo "on_signal $(get_location crash.c 'call of backtrace')"
    print_sanitizer_frames
}

test_glibc_traces_have_the_right_line_in_every_frame() {
    local layout linker style
    for layout in pie no-pie shared; do
        for linker in bfd lld; do
            build_app "$layout" gcc "${OPTIMIZED[@]}" "-fuse-ld=$linker"
            for style in strings descriptor; do
                echo "$layout, $linker, $style"
                capture_crash ./app "$style"
                assert_equal "$(symdex filter <log | extract_frames)" "$(print_handler_frames)"
            done
        done
    done
}

test_glibc_frames_that_name_an_exported_symbol_are_found_by_it() {
    local layout
    for layout in pie no-pie; do
        build_app "$layout" gcc "${OPTIMIZED[@]}" -rdynamic
        capture_crash ./app strings
        assert_contains "$(<log)" './app(main+0x'
        assert_equal "$(symdex filter <log | extract_frames)" "$(print_handler_frames)"
    done
}

test_a_static_executable_needs_only_its_name() {
    build_app no-pie gcc "${OPTIMIZED[@]}" -static
    capture_crash ./app strings
    assert_lacks "$(<log)" app
    assert_equal "$(symdex filter -e app <log | extract_frames)" "$(print_handler_frames)"
}

test_the_trampoline_is_recognised_in_a_libc_that_has_no_symbols() {
    mkdir lib
    objcopy -R .note.gnu.build-id -R .gnu_debuglink "$(gcc -print-file-name=libc.so.6)" lib/libc.so.6
    build_app pie gcc "${OPTIMIZED[@]}"
    capture_crash ./app strings
    run 0 symdex filter -e lib <log
    assert_lacks "$out" __restore_rt
    assert_equal "$(extract_frames <"$OUT")" "$(print_handler_frames)"
}

test_an_exported_symbol_is_found_under_its_version_in_a_debug_file() {
    local id
    id=$(get_build_id "$(gcc -print-file-name=libc.so.6)")
    symdex convert "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" -o libc.so.6.symdex
    build_app pie gcc "${OPTIMIZED[@]}"
    capture_crash ./app strings
    run 0 symdex filter -e libc.so.6.symdex <log
    assert_contains "$(grep -F '(__libc_start_main+' "$OUT")" libc-start.c:
    assert_equal "$err" ''
}

test_a_path_with_spaces_is_distinguished_from_the_prefix() {
    build_app pie gcc "${OPTIMIZED[@]}"
    mkdir 'my tools'
    mv app app.symdex 'my tools'
    capture_crash "$PWD/my tools/app" strings
    assert_equal "$(sed 's,^,12:00:01 /var/log/x: ,' log | symdex filter | extract_frames)" "$(print_handler_frames)"
}

test_a_rebuilt_program_is_rejected_when_the_log_can_show_it() {
    build_app pie gcc "${OPTIMIZED[@]}" -rdynamic
    capture_crash ./app strings
    build_app pie gcc -g -O0 -rdynamic
    run 0 symdex filter < <(grep -F '(main+' log)
    assert_equal "$(extract_frames <"$OUT")" ''
    assert_contains "$err" 'app is not the build that wrote the log'
    run 0 symdex filter --maps maps <log
    assert_equal "$(extract_frames <"$OUT")" ''
    assert_contains "$err" 'was replaced'
}

test_a_rebuilt_program_is_rejected_without_any_symbol_in_the_log() {
    local layout flags
    for layout in pie no-pie; do
        build_app "$layout" gcc "${OPTIMIZED[@]}"
        capture_crash ./app strings
        for flags in -O0 -Os '-O2 -falign-functions=128'; do
            # shellcheck disable=SC2086 # several flags
            build_app "$layout" gcc -g $flags
            run 0 symdex filter < <(cat log)
            assert_equal "$(grep -c '^./app.* in ' "$OUT")" 0
            assert_contains "$out" __restore_rt
            assert_contains "$err" 'app is not the build that wrote the log'
        done
    done
}

test_a_rebuilt_program_is_rejected_for_a_sanitizer_log_without_build_ids() {
    build_app pie gcc "${OPTIMIZED[@]}" -fsanitize=address
    ASAN_OPTIONS=symbolize=0 capture_crash ./app
    sed -i 's/ (BuildId: [0-9a-f]*)//' log
    assert_equal "$(grep -v SUMMARY log | symdex filter | extract_frames)" "$(print_sanitizer_frames)"
    build_app pie gcc -g -O0 -fsanitize=address
    run 0 symdex filter < <(cat log)
    assert_equal "$(extract_frames <"$OUT")" ''
    assert_contains "$err" 'app is not the build that wrote the log'
}

test_a_newer_binary_is_rejected_only_if_its_source_is_newer_too() {
    cp "$LOGS/library.c" .
    gcc "${OPTIMIZED[@]}" "$LOGS/crash.c" library.c -o app
    capture_crash ./app strings
    touch -d '1 hour' app
    assert_contains "$(symdex filter log)" ' in store at'
    touch -d '1 hour' library.c
    run 0 symdex filter log
    assert_equal "$(grep -c '^./app.* in ' "$OUT")" 0
    assert_contains "$err" 'library.c are newer than the log'
    assert_contains "$(symdex filter -e ./app log)" ' in store at'
}

test_a_faulting_pc_is_accepted_when_the_handler_has_edited_its_trace() {
    build_app pie gcc "${OPTIMIZED[@]}"
    capture_crash ./app strings
    assert_equal "$(sed 1,2d log | symdex filter | extract_frames)" "$(print_sanitizer_frames)"
    assert_equal "$(sed '2d;3p' log | symdex filter | extract_frames | uniq)" "$(print_handler_frames)"
    assert_equal "$(sed '2s,^[^(]*,/missing/libc.so,' log | symdex filter | extract_frames)" "$(print_handler_frames)"
}

test_address_sanitizer_frames_and_markup_have_the_right_line_in_every_frame() {
    local layout linker expected
    expected=$(print_sanitizer_frames && echo "store $(get_location library.c 'the fault')") # with the summary
    for layout in pie no-pie shared; do
        for linker in bfd lld; do
            echo "$layout, $linker"
            build_app "$layout" clang-22 -g -O2 -fsanitize=address "-fuse-ld=$linker"
            ASAN_OPTIONS=symbolize=0 capture_crash ./app
            assert_contains "$(<log)" '(BuildId: '
            assert_equal "$(symdex filter <log | extract_frames)" "$expected"
            ASAN_OPTIONS=enable_symbolizer_markup=1 capture_crash ./app
            assert_contains "$(<log)" '{{{bt:0:'
            assert_equal "$(symdex filter <log | extract_frames)" "$expected"
            assert_equal "$("$COMPAT/llvm-symbolizer" --filter-markup <log | extract_frames)" "$expected"
        done
    done
}

test_a_sanitizer_log_needs_only_a_store_once_the_binary_has_changed() {
    clang-22 -g -O2 -fsanitize=address -Wl,--build-id "$LOGS/crash.c" "$LOGS/library.c" -o app
    symdex convert app --store store
    ASAN_OPTIONS=symbolize=0 capture_crash ./app
    gcc -g "$LOGS/crash.c" "$LOGS/library.c" -o app
    run 0 symdex filter <log
    assert_equal "$(extract_frames <"$OUT")" ''
    assert_contains "$err" "$PWD/app with build ID"
    assert_equal "$(grep -v SUMMARY log | SYMDEX_PATH=store symdex filter | extract_frames)" "$(print_sanitizer_frames)"
}

test_the_sanitizer_frames_of_gcc_have_no_build_id() {
    build_app pie gcc "${OPTIMIZED[@]}" -fsanitize=address
    ASAN_OPTIONS=symbolize=0 capture_crash ./app
    assert_equal "$(grep -v SUMMARY log | symdex filter | extract_frames)" "$(print_sanitizer_frames)"
}

test_a_rust_panic_is_resolved_by_a_map_or_a_load_address() {
    rustc -g "$LOGS/panic.rs" -o app
    convert_and_strip app
    RUST_BACKTRACE=full capture_crash ./app
    local expected base
    expected="panic::give_up $(get_location panic.rs 'the panic')"$'\n'"panic::main $(get_location panic.rs 'call of give_up')"
    assert_equal "$(symdex filter --maps maps <log | extract_frames)" "$expected"
    base=$(grep -m 1 /app maps | cut -d- -f1)
    assert_equal "$(symdex filter -e app --base "$base" <log | extract_frames)" "$expected"
    run 0 symdex filter <log
    assert_same_files "$OUT" log
    assert_contains "$err" 'with --maps, or with -e and --base'
}

test_a_glog_trace_has_the_right_line_in_every_frame() {
    gcc "${OPTIMIZED[@]}" -c "$LOGS/library.c"
    g++ "${OPTIMIZED[@]}" "$LOGS/google.cc" library.o -lglog -o app
    convert_and_strip app
    capture_crash ./app
    assert_equal "$(grep -v ^PC: log | symdex filter --maps maps | extract_frames)" \
        "$(print_library_frames && echo "main $(get_location google.cc 'call of enter')")"
}

test_the_pc_of_an_abseil_trace_is_no_return_address() {
    gcc "${OPTIMIZED[@]}" -c "$LOGS/library.c"
    g++ "${OPTIMIZED[@]}" -DABSEIL "$LOGS/google.cc" library.o -labsl_failure_signal_handler -o app
    convert_and_strip app
    capture_crash ./app
    assert_equal "$(symdex filter --maps maps <log | grep ^PC: | extract_frames)" "$(print_library_frames | sed -n 1p)"
}

# ---- The example in docs/crash-handler.md ----

build_example() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```c$/,/^```$/{/^```/d;p}' "$ROOT/docs/crash-handler.md" >example.c
    gcc "${OPTIMIZED[@]}" -fPIC -shared -Wl,--build-id "$LOGS/library.c" -o libcrash.so
    # shellcheck disable=SC2086 # several flags
    "$BUILD_CC" $BUILD_CFLAGS -g -O2 -Wall -Wextra -Werror -Wl,--build-id -I"$BUILD/include" example.c \
        "$@" -L"$BUILD" -lsymdex -L. "-Wl,-rpath,$BUILD:$PWD" -o app
    convert_and_strip app libcrash.so
}

test_the_documented_crash_handler_prints_its_own_stack() {
    build_example
    capture_crash ./app
    assert_matches "$(<log)" "^fatal signal 11
#0 store_one at [^ ]*example.c:$(find_line example.c '*pointer = 1')
#1 main at [^ ]*example.c:$(find_line example.c 'store_one(null_pointer)')
"
}

test_the_documented_crash_handler_covers_libraries_and_outlives_their_indexes() {
    cat >other.c <<'END'
#include <unistd.h>
void crash_handler_install(void), enter(int *);
int __wrap_main(void)
{
    crash_handler_install();
    if (truncate("libcrash.so.symdex", 0) == 0)
        enter(0);
    return 0;
}
END
    build_example other.c -Wl,--wrap=main -lcrash
    capture_crash ./app
    assert_equal "$(sed -E 's/^#[0-9]+/ in/' log | extract_frames)" "$(print_library_frames)"
}

run_tests "$@"
