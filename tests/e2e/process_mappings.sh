#!/bin/bash
# `symdex lookup --pid` and `--maps` for code that is not a plain mapping of a binary, and for maps
# as people paste them.
# shellcheck disable=SC2086 # options and numbers are unquoted on purpose
. "$(dirname "$0")/lib_inputs.sh"

# start_process COMMAND...: runs `mappings.c` until the test ends, and reads what it prints.
start_process() {
    rm -f pipe
    mkfifo pipe
    exec {input}> >(exec "$@" >pipe)
    pid=$!
    read -r function vdso_function jit <pipe
    cat "/proc/$pid/maps" >maps
}

stop_process() {
    exec {input}>&-
    wait "$pid"
}

# lookup_names OPTION_OR_ADDRESS...: the outermost function at each address.
lookup_names() {
    symdex lookup --json "$@" | jq -rs 'map(.Error.Message // .Symbol[-1].FunctionName | sub("^$"; "??")) | join(" ")'
}

setup_file() {
    gcc -g -Wl,--build-id "$TESTDATA/logs/mappings.c" -o app
}

test_the_vdso_of_a_live_process_has_symbols() {
    start_process ./app
    [[ $vdso_function != 0x0 ]] || skip 'the kernel maps no vDSO'
    assert_contains "$(lookup_names --pid "$pid" "$vdso_function")" clock_gettime
    assert_equal "$(lookup_names --maps maps "$vdso_function")" '??'
}

test_remapped_text_belongs_to_its_binary_and_jit_code_to_none() {
    local flags
    for flags in -pie -no-pie '-pie -fuse-ld=lld' '-pie -Wl,-z,noseparate-code'; do
        # shellcheck disable=SC2086 # several flags
        gcc -g -Wl,--build-id $flags "$TESTDATA/logs/mappings.c" -o app
        start_process ./app remap
        refute grep -q 'r-xp.*/app$' maps
        assert_equal "$flags: $(lookup_names --pid "$pid" "$function" "$jit")" "$flags: compute ??"
        assert_equal "$(lookup_names --maps maps "$function" "$jit")" 'compute ??'
        stop_process
    done
}

test_a_container_has_its_own_debug_directory() {
    unshare -r true || skip 'user namespaces are not available'
    mkdir root
    gcc -g -static -DSTATIC -Wl,--build-id "$TESTDATA/logs/mappings.c" -o root/app
    local debug_file
    debug_file=root/usr/lib/debug/$(get_build_id_path root/app)
    mkdir -p "${debug_file%/*}"
    objcopy --only-keep-debug root/app "$debug_file"
    strip root/app
    start_process unshare -r --root=root /app
    assert_matches "$(symdex lookup --pid "$pid" "$function")" 'compute at .*mappings.c'
}

test_a_mapping_of_an_apk_finds_the_library_at_its_offset() {
    local name offsets=() base=$((0x7000000000)) addresses=()
    for name in first second; do
        echo "int $name(int n) { return n + 1; }" >$name.c
        cross_compile aarch64-linux-android30 -g -shared -Wl,--build-id,-z,max-page-size=4096 $name.c -o lib$name.so
        truncate -s %4096 lib$name.so
    done
    # A padding member before each library aligns it: a local header is 30 bytes and the name.
    head -c $((4096 - 31 - 41)) /dev/zero >a
    head -c $((4096 - 31 - 42)) /dev/zero >b
    mkdir -p root/data
    zip -q0X root/data/base.apk a libfirst.so b libsecond.so
    offsets=(4096 $((8192 + $(stat -c %s libfirst.so))))
    for name in first second; do
        printf '%x-%x %s %08x fe:01 77 /data/base.apk\n' $base $((base + 4096)) r--p "${offsets[0]}" \
            $((base + 4096)) $((base + 8192)) r-xp "${offsets[0]}" >>maps
        addresses+=("$(get_symbol_address lib$name.so $name $base)")
        base=$((base + 8192)) offsets=("${offsets[@]:1}")
    done
    rm lib*.so
    assert_equal "$(lookup_names --maps maps --sysroot root "${addresses[@]}")" 'first second'
    assert_equal "$(lookup_names --maps maps root/data/base.apk "${addresses[@]}")" 'first second'
    assert_contains "$(symdex lookup --json --maps maps --sysroot root "${addresses[1]}")" '"/data/base.apk!/libsecond.so"'
}

test_a_map_may_have_any_log_prefix() {
    start_process ./app
    local prefix
    for prefix in '[   12.345678] ' 'Jan 07 15:00:01 host app[1]: ' '2027-01-07T15:00:01.000Z ' '> ' \
        '01-07 15:00:01.123  1234  1234 I DEBUG   : ' $'\e[32m'; do
        awk -v prefix="$prefix" '{ print prefix $0 }' maps >prefixed
        run 0 symdex lookup --maps prefixed "$function"
        assert_matches "$out|$err" 'compute at .*\|$'
    done
}

test_a_line_with_an_unrecognized_range_is_not_dropped_in_silence() {
    start_process ./app
    echo '7f0000000000-7f00' >>maps
    run 0 symdex lookup --maps maps "$function"
    assert_contains "$err" "maps:$(wc -l <maps): skipped a line that has an address range"
}

test_the_mappings_that_gdb_prints_are_a_map() {
    gcc -g -fuse-ld=lld "$TESTDATA/logs/mappings.c" -o app-lld
    local program address
    for program in app app-lld; do
        gdb -nx -batch -ex 'break main' -ex run -ex 'info proc mappings' -ex 'gcore core' \
            -ex 'printf "compute=%p\n", compute' "./$program" >live 2>&1 || true
        grep -q 'Start Addr' live || skip 'gdb cannot trace a process'
        gdb -nx -batch -ex 'info proc mappings' "./$program" core >dumped 2>&1
        address=$(sed -n 's/^compute=//p' live)
        assert_equal "$(lookup_names --maps live "$address" 0x10)" 'compute ??'
        assert_equal "$(lookup_names --maps dumped "$address" 0x10)" 'compute ??'
    done
    wait_for_timestamp_tick
    touch app-lld
    run 1 symdex lookup --maps dumped "$address"
    assert_contains "$err" 'was replaced'
}

run_tests "$@"
