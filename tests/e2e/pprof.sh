#!/bin/bash
# `symdex pprof`, on profiles of gperftools and Go, and on profiles that protoc encodes from text.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_pprof.sh"

# The profiles are of build/app, which ran under gperftools: by_id.pb.gz has its build ID, and
# by_path.pb.gz only its path.
setup_file() {
    build_go_program pprof github.com/google/pprof
    mkdir build
    cp "$TESTDATA/clients"/{busy,callers}.c build
    build_app -O1
    CPUPROFILE=cpu.prof build/app
    ./pprof -proto -symbolize=none -output=by_path.pb.gz cpu.prof
    ./pprof -proto -symbolize=none -buildid="$(get_build_id build/app)" -output=by_id.pb.gz cpu.prof
    mv build original # so that no profile's path exists, unless a test restores it
    g++ -g -O2 -Wl,--build-id=md5 "$TESTDATA/search/shapes.cc" -o shapes
}

build_app() {
    gcc -g "$@" -fno-omit-frame-pointer -Wl,--build-id -Dmain=unused_main build/{busy,callers}.c \
        -Wl,--no-as-needed -lprofiler -o build/app
}

get_build_id() {
    readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# assert_shows_lines PROFILE
assert_shows_lines() {
    local source=$TESTDATA/clients/busy.c
    run 0 ./pprof -symbolize=none -traces -lines "$1"
    assert_matches "$out" "stir [^ ]*/busy.c:$(find_line "$source" stirs) \\(inline\\)
 +work [^ ]*/busy.c:$(find_line "$source" 'calls stir')"
    assert_matches "$out" "main [^ ]*/callers.c:$(find_line "$TESTDATA/clients/callers.c" 'calls the first')"
}

# relocate_profile: by_path.pb.gz becomes local.pb, whose binary is build/app in this directory.
relocate_profile() {
    cp -a original build
    print_profile by_path.pb.gz | sed "s|\"[^\"]*/build/app\"|\"$PWD/build/app\"|" | run_protoc encode >local.pb
}

# write_profile PATH BUILD_ID MAPPING_FIELDS ADDRESS [TEXT]: in.pb, with one mapping and one location.
write_profile() {
    run_protoc encode >in.pb <<<"sample_type { type: 1 unit: 1 } sample { location_id: 7 value: 1 }
        string_table: ['', 'count', '$1', '$2'] mapping { id: 9 filename: 2 build_id: 3 $3 }
        location { id: 7 mapping_id: 9 address: $(printf '0x%x' $(($4))) } ${5:-}"
}

# assert_resolves FUNCTION OPTION...: the outermost function of the location in in.pb.
assert_resolves() {
    run 0 symdex pprof in.pb -o out.pb.gz "${@:2}"
    assert_contains "$err" 'resolved 1 of 1 locations'
    assert_contains "$(print_profile out.pb.gz)" "string_table: \"$1\""
}

test_pprof_shows_lines_with_a_stripped_binary_and_a_store() {
    symdex convert original/app --store store
    strip original/app -o app
    rm -r original
    SYMDEX_PATH=store run 0 symdex pprof by_path.pb.gz -o out.pb.gz -e app
    assert_matches "$err" '/build/app: resolved ([1-9][0-9]*) of \1 locations'
    assert_shows_lines out.pb.gz
}

test_a_build_id_needs_no_binary() {
    symdex convert original/app --store store
    mkdir indexes
    symdex convert original/app -o indexes/app.symdex
    mkdir -p "server/buildid/$(get_build_id original/app)"
    objcopy --only-keep-debug original/app "server/buildid/$(get_build_id original/app)/debuginfo"
    rm -r original
    SYMDEX_PATH=store symdex pprof by_id.pb.gz -o out.pb.gz
    assert_shows_lines out.pb.gz
    gzip -dc by_id.pb.gz | symdex pprof - -o - -e indexes >from_directory.pb.gz
    assert cmp from_directory.pb.gz out.pb.gz
    DEBUGINFOD_URLS=file://$PWD/server symdex pprof by_id.pb.gz -o from_server.pb.gz
    assert_shows_lines from_server.pb.gz
}

test_a_mapping_without_an_index_is_reported_and_unchanged() {
    run 0 symdex pprof -q by_id.pb.gz -o out.pb.gz -e shapes
    assert_matches "$err" 'warning: [^ ]*/build/app: resolved 0 of [0-9]+ locations: found no binary'
    assert_lacks "$err" note:
    assert_equal "$(print_profile out.pb.gz | grep 'mapping_id: 1 \|^mapping { id: 1 ')" \
        "$(print_profile by_id.pb.gz | grep 'mapping_id: 1 \|^mapping { id: 1 ')"
}

test_a_rebuilt_binary_without_a_build_id_in_the_profile_is_not_used() {
    relocate_profile
    wait_for_timestamp_tick
    touch build/app
    symdex pprof local.pb -o out.pb.gz
    assert_shows_lines out.pb.gz
    build_app -O0
    run 0 symdex pprof local.pb -o out.pb.gz -e build/app
    assert_matches "$err" 'build/app: resolved 0 of [0-9]+ locations: [^ ]*app is another build'
    sed -i '1i /* moves every line */' build/busy.c
    build_app -O1
    run 0 symdex pprof local.pb -o out.pb.gz
    assert_contains "$err" 'and its sources are newer than the profile'
}

test_a_go_profile_keeps_its_lines_and_gains_those_of_c() {
    build_go_program busy "$TESTDATA/clients/busy.go"
    ./busy >go.pb.gz
    run 0 symdex pprof go.pb.gz -o out.pb.gz
    assert_matches "$err" 'busy: resolved 1 of [0-9]+ locations, and [0-9]+ already had lines'
    assert_equal "$(comm -23 <(print_profile go.pb.gz | grep ' line: ' | sort) <(print_profile out.pb.gz | sort))" ''
    run 0 ./pprof -symbolize=none -traces -lines out.pb.gz
    assert_matches "$out" 'spin_in_c [^ ]*busy.go:[1-9]'

    print_profile go.pb.gz | sed -E '/^function/d; s/ line \{[^}]*\}//g' | run_protoc encode >bare.pb
    symdex pprof bare.pb -o out.pb.gz
    run 0 ./pprof -symbolize=none -traces -lines out.pb.gz
    assert_matches "$out" "main.workInGo [^ ]*busy.go:[1-9][0-9]*
 +main.main [^ ]*busy.go:$(find_line "$TESTDATA/clients/busy.go" $'\tworkInGo()')"
}

test_it_fills_names_start_lines_columns_and_flags() {
    local address frame
    address=$(symdex addresses --json shapes get_area | jq -rs '.[0].Address')
    frame=$(symdex lookup --json shapes "$address" | jq -c '.Symbol[0]')
    write_profile shapes '' '' "$address"
    assert_resolves 'geometry::Square::get_area() const' -e shapes
    run 0 print_profile out.pb.gz
    assert_contains "$out" 'has_functions: true has_filenames: true has_line_numbers: true has_inline_frames: true'
    # The column is field 3, which Debian's schema predates.
    assert_matches "$out" "$(jq -r '"line \\{ function_id: 1 line: \(.Line) (3|column): \(.Column) \\} line \\{ function_id: 2 "' <<<"$frame")"
    assert_contains "$out" "function { id: 1 name: 5 system_name: 4 filename: 6 start_line: $(jq .StartLine <<<"$frame") }"
    assert_contains "$out" 'string_table: "_ZNK8geometry6Square8get_areaEv"'
    symdex pprof --no-demangle in.pb -o out.pb.gz -e shapes
    assert_contains "$(print_profile out.pb.gz)" 'function { id: 1 name: 4 system_name: 4 '
}

test_a_path_that_is_not_utf8_is_escaped() {
    echo 'int main(void) { return 0; }' >$'caf\xe9.c'
    gcc -g $'caf\xe9.c' -o latin1
    write_profile latin1 '' '' "$(get_symbol_address latin1 main)"
    assert_resolves main -e latin1
    assert_contains "$(print_profile out.pb.gz)" '/caf\\xe9.c"'
}

test_it_preserves_all_else_and_replaces_lines_only_by_force() {
    write_profile shapes '' '' "$(get_symbol_address shapes get_first)" "
        string_table: 'a\\000b' comment: [1, 4] drop_frames: 1 keep_frames: 1 time_nanos: 5
        duration_nanos: 6 period_type { type: 1 } period: 8 default_sample_type: 1
        function { id: 1 name: 1 } function { id: 0xffffffffffffffff name: 4 }
        location { id: 8 mapping_id: 9 address: $(get_symbol_address shapes main) line { function_id: 1 line: 77 } }
        location { id: 3 address: 12 is_folded: true }
        sample { location_id: [8, 3] value: -4 label { key: 1 num: 3 } }"
    # Field 100 of the profile, and of a new location with ID 5.
    printf '\xa0\x06\x2a\x22\x05\x08\x05\xa0\x06\x2b' >>in.pb
    symdex pprof in.pb -o out.pb.gz -e shapes
    print_profile in.pb | grep -v '^mapping\|^location { id: 7 ' | sort >expected
    assert_contains "$(<expected)" 'location { id: 5 100: 43 }'
    assert_equal "$(comm -23 expected <(print_profile out.pb.gz | sort))" ''
    assert_matches "$(print_profile out.pb.gz)" 'location \{ id: 7 [^}]* line \{ function_id: 2 '
    symdex pprof out.pb.gz -o again.pb.gz -e shapes
    assert cmp again.pb.gz out.pb.gz
    symdex pprof --force in.pb -o out.pb.gz -e shapes
    assert_lacks "$(print_profile out.pb.gz)" 'line: 77'
}

test_addresses_follow_the_segments_of_each_linker() {
    local flags offset address size start
    for flags in -fuse-ld=bfd -fuse-ld=lld '-fuse-ld=lld -no-pie' '-fuse-ld=gold'; do
        # shellcheck disable=SC2086 # several flags
        g++ -g -O2 $flags -Wl,--build-id "$TESTDATA/search/shapes.cc" -o linked
        read -r offset address size < <(readelf -lW linked | awk '$1 == "LOAD" && / E / { print $2, $3, $6 }')
        [[ $flags == *no-pie ]] && start=0 || start=0x7f0000000000
        write_profile /gone/renamed "$(get_build_id linked | tr a-f A-F)" \
            "memory_start: $((start + (address & ~4095))) file_offset: $((offset & ~4095))
             memory_limit: $((start + (address + size + 4095 & ~4095)))" \
            "$start + $(get_symbol_address linked _Z8validatei)"
        assert_resolves 'validate(int)' -e linked
        objcopy --only-keep-debug linked only.debug
        assert_resolves 'validate(int)' -e only.debug
    done
}

test_an_address_outside_its_mapping_is_not_resolved() {
    write_profile shapes '' 'memory_start: 0x11000 memory_limit: 0x11010 file_offset: 0x1000' \
        "0x10000 + $(get_symbol_address shapes get_first)"
    run 0 symdex pprof in.pb -o out.pb.gz -e shapes
    assert_contains "$err" 'resolved 0 of 1 locations'
    write_profile shapes '' 'memory_start: 0x11000 memory_limit: 0x12000 file_offset: 0x900000' 0x11000
    run 0 symdex pprof in.pb -o out.pb.gz -e shapes
    assert_contains "$err" 'at file offset 0x900000 fits no executable segment'
}

test_perf_conventions_for_kernels_modules_and_build_ids() {
    local start=0xffffffffa0000000 name
    printf '%s\n' 'void _text(void) {}' 'void _stext(void) {}' 'void schedule(void) {}' >kernel.c
    gcc -g -nostdlib -static -fno-pic -mcmodel=kernel -Wl,-Ttext=0xffffffff81000000,-e,_text kernel.c -o vmlinux
    for name in _text _stext; do
        write_profile "[kernel.kallsyms]$name" '' "memory_start: $start memory_limit: 0xffffffffa1000000" \
            "$start + $(get_symbol_address vmlinux schedule) - $(get_symbol_address vmlinux "$name")"
        assert_resolves schedule -e vmlinux
    done
    gcc -g -c kernel.c -o module.ko
    write_profile /lib/modules/module.ko '' "memory_start: $start memory_limit: 0xffffffffa0001000" \
        "$start + $(get_symbol_address module.ko schedule)"
    assert_resolves schedule -e module.ko
    write_profile '' "$(get_build_id shapes)00000000" '' "$(get_symbol_address shapes main)"
    assert_resolves main -e shapes
}

test_a_profile_without_mappings_takes_the_only_binary() {
    run_protoc encode >in.pb <<<"string_table: '' location { id: 1 address: $(get_symbol_address shapes main) }"
    assert_resolves main -e shapes
    run 0 symdex pprof in.pb -o out.pb.gz
    assert_contains "$err" 'the profile does not name its main binary'
}

# assert_refused FILE MESSAGE
assert_refused() {
    run 1 symdex pprof "$1" -o refused.pb.gz
    assert_contains "$err" "$2"
    assert test ! -e refused.pb.gz
}

test_gzip_members_are_concatenated() {
    write_profile shapes '' '' "$(get_symbol_address shapes main)"
    { head -c 20 in.pb | gzip && tail -c +21 in.pb | gzip; } >members.gz
    mv members.gz in.pb
    assert_resolves main -e shapes
}

test_invalid_profiles_are_refused() {
    assert_refused cpu.prof 'pprof -proto -symbolize=none'
    assert_refused shapes "is not a complete profile in pprof's protobuf format"
    assert_refused /dev/null 'is empty'
    assert_refused original 'Is a directory'
    head -c -5 by_id.pb.gz >truncated.gz
    assert_refused truncated.gz 'the gzip stream is truncated'
    { head -c -8 by_id.pb.gz && printf 12345678; } >corrupt.gz
    assert_refused corrupt.gz 'the gzip stream is corrupt'
    write_profile app '' '' 1 'location { id: 7 }'
    assert_refused in.pb 'two locations have the ID 7'
    write_profile app '' '' 1 'location { id: 8 mapping_id: 4 }'
    assert_refused in.pb 'refers to mapping 4, which does not exist'
    write_profile app '' '' 1 'mapping { id: 4 filename: 40 }'
    assert_refused in.pb 'string index 40 is past the string table, which has 4 entries'
    run 1 symdex pprof by_id.pb.gz -o by_id.pb.gz
    assert_contains "$err" 'it is the input'
    run 2 symdex pprof by_id.pb.gz
}

test_a_profile_past_a_limit_is_refused() {
    truncate -s $((256 * 2 ** 20 + 1)) large.pb
    assert_refused large.pb 'its stored size exceeds the limit of 256 MiB'
    head -c 1M /dev/zero | gzip >member.gz
    for _ in {1..257}; do echo member.gz; done | xargs cat >large.gz
    assert_refused large.gz 'its decompressed size exceeds the limit of 256 MiB'
    # 64 MiB of empty mappings, 2 bytes each.
    printf '\x1a\x00%.0s' {1..32768} | gzip >member.gz
    for _ in {1..1024}; do echo member.gz; done | xargs cat >large.gz
    assert_refused large.gz 'its decoded messages exceed the limit of 1024 MiB'
}

run_tests "$@"
