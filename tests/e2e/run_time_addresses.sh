#!/bin/bash
# `symdex lookup` with --base, --mapping, --file-offset, --stext, --maps and --pid.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_logs.sh"

# build_app FLAG...: `app` and `libcrash.so`, stripped.
build_app() {
    gcc "${OPTIMIZED[@]}" "${@/-no-pie/-g}" -fPIC -shared "$LOGS/library.c" -o libcrash.so
    gcc "${OPTIMIZED[@]}" "$@" -fPIE "$LOGS/waiter.c" -L. -lcrash "-Wl,-rpath,$PWD" -o app
    convert_and_strip app libcrash.so
}

# Runs `app` until the next start or the test's end, and saves its map.
start_app() {
    exec {input}> >(exec ./app >pipe)
    pid=$!
    read -r main enter counter buffer stack <pipe
    cat "/proc/$pid/maps" >maps
}

setup_file() {
    mkfifo pipe
}

# lookup_names OPTION_OR_ADDRESS...: the outermost function or the variable at each address.
lookup_names() {
    symdex lookup --json "$@" |
        jq -rs 'map(.Error.Message // .Data.Name // .Symbol[-1].FunctionName | sub("^$"; "??")) | join(" ")'
}

# get_code_mapping NAME: "START,LIMIT,OFFSET" of a file's code in the saved map.
get_code_mapping() {
    awk -v name="/$1" '$2 == "r-xp" && index($6, name) { sub("-", ",", $1); print $1 "," $3 }' maps
}

test_a_live_process_is_resolved_in_every_way_for_each_linker_and_layout() {
    local flags base
    for flags in '-pie -fuse-ld=bfd' '-pie -fuse-ld=lld' '-no-pie -fuse-ld=bfd' '-no-pie -fuse-ld=lld' \
        '-pie -fuse-ld=gold' '-pie -fuse-ld=lld -Wl,-z,max-page-size=65536' \
        '-pie -Wl,-z,noseparate-code,-z,max-page-size=0x200000,--build-id=none'; do
        echo "$flags"
        # shellcheck disable=SC2086 # several flags
        build_app $flags
        start_app
        assert_equal "$(lookup_names --pid "$pid" "$main" "$enter" "$stack" 0x10)" 'main enter ?? ??'
        assert_equal "$(lookup_names --maps maps "$main" "$enter" "$stack" 0x10)" 'main enter ?? ??'
        assert_equal "$(lookup_names --pid "$pid" --data "$counter" "$buffer" "$stack")" 'counter buffer ??'
        assert_equal "$(lookup_names --mapping "$(get_code_mapping app)" app "$main" "$enter")" 'main ??'
        assert_equal "$(lookup_names --mapping "$(get_code_mapping libcrash.so)" libcrash.so "$enter")" enter
        base=$(grep -m 1 /app maps | cut -d- -f1)
        assert_equal "$(lookup_names --base "$base" app "$main" "$enter")" 'main ??'
        base=$(grep -m 1 /libcrash.so maps | cut -d- -f1)
        assert_equal "$(lookup_names --base "$base" libcrash.so "$main" "$enter")" '?? enter'
        exec {input}>&-
        wait "$pid"
    done
}

test_a_response_names_the_module_and_keeps_the_address_that_was_requested() {
    build_app
    start_app
    run 0 symdex lookup --json --pid "$pid" <<<"$enter"
    assert_equal "$(jq -r '.ModuleName + " " + .Address' "$OUT")" "$PWD/libcrash.so $enter"
}

test_a_replaced_file_is_never_used_in_place_of_the_mapped_one() {
    build_app
    start_app
    mkdir old
    cp libcrash.so.symdex old
    rm libcrash.so app
    build_app -O0 -Dcounter=other -finstrument-functions
    run 1 symdex lookup --maps maps "$enter"
    assert_contains "$out" 'was replaced'
    run 1 symdex lookup --maps maps libcrash.so "$enter"
    assert_contains "$out" 'was replaced'
    assert_equal "$(lookup_names --maps maps . "$enter")" enter # old/ has it, and the new sidecar does not replace it
    run 1 symdex lookup --maps maps . "$main"
    assert_contains "$out" 'was replaced'
    run 1 symdex lookup --maps "/proc/$pid/maps" "$enter"
    assert_contains "$out" 'was deleted or replaced'
    assert_equal "$(lookup_names --maps maps old "$enter")" enter
    assert_equal "$(lookup_names --pid "$pid" old "$enter")" enter
    assert_lacks "$(lookup_names --pid "$pid" --data "$counter")" other
}

test_a_deleted_executable_is_read_through_the_running_process() {
    build_app
    gcc "${OPTIMIZED[@]}" "$LOGS/waiter.c" -L. -lcrash "-Wl,-rpath,$PWD" -o app
    rm app.symdex
    start_app
    rm app
    assert_equal "$(lookup_names --pid "$pid" "$main")" main
}

test_a_file_rewritten_under_the_same_inode_is_detected_by_its_mtime() {
    build_app
    start_app
    assert_equal "$(lookup_names --maps maps "$main")" main
    touch -d '1 hour ago' maps
    run 1 symdex lookup --maps maps "$main"
    assert_contains "$out" 'was replaced'
    assert_equal "$(lookup_names --maps maps --sysroot / "$main")" main
}

test_the_map_of_another_machine_is_read_under_a_sysroot() {
    build_app
    start_app
    mkdir -p 'root/my apps'
    cp app app.symdex 'root/my apps'
    sed -i "s,$PWD,/my apps," maps
    assert_equal "$(lookup_names --maps maps --sysroot root "$main")" main
    run 1 symdex lookup --maps maps "$main"
    assert_contains "$out" 'found no binary for /my apps/app'
}

test_a_map_is_read_with_crlf_and_blank_lines() {
    build_app
    start_app
    cat "/proc/$pid/smaps" >smaps
    { printf '\xef\xbb\xbf' && grep /app maps | tac | sed 's/^/  /; s/$/ \r\n\r/' && cat maps; } >pasted
    assert_equal "$(lookup_names --maps smaps "$main")" main
    assert_equal "$(lookup_names --maps pasted "$main")" main
    assert_equal "$(lookup_names --maps <(tr '\n' '\r' <maps) "$main")" main
}

test_a_corrupt_or_overlapping_map_is_an_error() {
    echo 'no map here' >maps
    run 1 symdex lookup --maps maps 1
    assert_contains "$err" 'lists no mappings'
    echo '1000-2000 r-xp zz' >>maps
    run 1 symdex lookup --maps maps 1
    assert_contains "$err" 'maps:2: expected'
    printf '%s r-xp 0 0:0 0 /%s\n' 1000-3000 a 2000-4000 b >maps
    run 1 symdex lookup --maps maps 2800
    assert_contains "$out" ambiguous
    run 1 symdex lookup --pid 2147483647 1
    assert_contains "$err" /proc/2147483647/maps
}

test_a_mapping_that_fits_two_segments_is_an_error() {
    build_app -fuse-ld=lld
    run 1 symdex lookup --mapping 0x7000,0x8000,0,r libcrash.so 0x7010
    assert_contains "$err" ambiguous
    run 1 symdex lookup --mapping 0x7000,0x8000,0x900000 libcrash.so 0x7010
    assert_contains "$err" 'no segment fits'
}

test_a_file_offset_differs_from_the_address_under_lld() {
    gcc "${OPTIMIZED[@]}" -fuse-ld=lld -fPIC -shared "$LOGS/library.c" -o libcrash.so
    local offset
    offset=$(objdump -dF libcrash.so | sed -n 's/.*<enter> (File Offset: \(.*\)):$/\1/p')
    refute test "$offset" = "$(get_symbol_address libcrash.so enter)"
    assert_equal "$(lookup_names --file-offset libcrash.so "$offset" 0x900000)" 'enter ??'
}

test_a_debug_file_alone_has_no_file_offsets_but_has_a_base() {
    gcc "${OPTIMIZED[@]}" -fPIC -shared "$LOGS/library.c" -o libcrash.so
    objcopy --only-keep-debug libcrash.so alone.debug
    rm libcrash.so
    run 1 symdex lookup --file-offset alone.debug 0x1000
    assert_contains "$err" 'no file offsets'
    assert_equal "$(lookup_names --base 0x7000 alone.debug "$(get_symbol_address alone.debug enter 0x7000)")" enter
}

test_a_return_address_may_lie_just_past_its_mapping() {
    gcc "${OPTIMIZED[@]}" -fPIC -shared "$LOGS/library.c" -o libcrash.so
    local after
    after=$(get_return_address libcrash.so enter)
    assert_equal "$(lookup_frames libcrash.so "$after" --return-address --mapping "0x1000,$after,0x1000")" \
        "relay $(get_location library.c 'call of store') < enter $(get_location library.c 'call of relay')"
}

test_a_kernel_moved_by_kaslr_is_resolved_by_stext_and_a_module_by_its_text() {
    build_kernel
    assert_equal "$(lookup_names --stext "$(get_symbol_address vmlinux _stext 0x2e00000)" vmlinux \
        "$(get_symbol_address vmlinux enter 0x2e00000)" "$(get_symbol_address vmlinux enter)")" 'enter ??'
    assert_equal "$(lookup_names --base 0xffffffffc0a00000 my-driver.ko \
        "$(get_symbol_address my-driver.ko enter 0xffffffffc0a00000)")" enter
    run 1 symdex lookup --stext 0xffffffff81000000 my-driver.ko 1
    assert_contains "$err" 'no symbol _stext'
    run 2 symdex lookup --stext 0000000000000000 vmlinux 1
    assert_contains "$err" root
}

test_a_mach_o_file_is_resolved_by_its_text_segment() {
    clang-22 -target arm64-apple-macos12 -g -O2 -c "$LOGS/library.c"
    ld64.lld-22 -arch arm64 -platform_version macos 12 12 -e _enter library.o -o app
    dsymutil-22 app
    local enter
    enter=$(get_symbol_address app _enter '0x104f28000 - 0x100000000')
    assert_equal "$(lookup_names --base 0x104f28000 app "$enter" 0x104f27fff)" 'enter ??'
    assert_equal "$(lookup_names --mapping 0x104f28000,0x104f2c000,0 app "$enter")" enter
}

test_wrong_placements_are_usage_errors() {
    run 2 symdex lookup --base 1000 --pid 1 app 1
    assert_contains "$err" '--base and --pid exclude each other'
    run 2 symdex lookup --mapping 1000,2000 app 1
    assert_contains "$err" START,LIMIT,OFFSET
    run 2 symdex lookup --mapping 7000,1000,0 app 1
    assert_contains "$err" 'not a size'
    run 2 symdex lookup --sysroot / app 1
    assert_contains "$err" '--sysroot needs'
}

run_tests "$@"
