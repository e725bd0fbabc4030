#!/bin/bash
# Requests over open pipes, one at a time, and the documented differences from the original tools.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_dialects.sh"

FILE=/build/src/shapes.cc
CHAIN="_ZN6shapes4leafEi|$FILE:13|_ZN6shapes6middleEi|$FILE:18|_ZN6shapes4workEi|$FILE:24"

setup_file() {
    build_shapes app clang++-22 -fdebug-prefix-map="$PWD=/build"
    symdex convert app
    strip -g app
}

test_current_pprof_gets_columns_and_start_lines_for_a_path_with_spaces() {
    mkdir 'my 2 apps' && mv app app.symdex 'my 2 apps'
    local app="$PWD/my 2 apps/app"
    start_server "$COMPAT/llvm-symbolizer" --inlining -demangle=false --output-style=JSON
    send_lines "CODE $app $(get_leaf_address "$app")" && read_response 1
    assert_equal "$(jq -r '.Symbol[] | "\(.FunctionName) \(.FileName) \(.Line) \(.Column) \(.StartLine)"' <<<"$response")" \
        "_ZN6shapes4leafEi $FILE 13 17 11
_ZN6shapes6middleEi $FILE 18 12 16
_ZN6shapes4workEi $FILE 24 44 21"
    send_lines "DATA $app $(get_symbol_address "$app" table 8)" && read_response 1
    assert_equal "$(jq -r '.Data | "\(.Name) \(.Start) \(.Size)"' <<<"$response")" "table $(get_symbol_address "$app" table) 0x28"
    stop_server 0
}

test_newer_perf_detects_the_style_and_finds_each_end() {
    local tool address
    address=$(get_leaf_address app)
    for tool in addr2line llvm-addr2line; do
        start_server "$COMPAT/$tool" -e app -a -i -f
        send_lines , && read_response 3
        assert_matches "$response" '^0x0+\|\?\?\|\?\?:0$'
        send_lines "$(printf %016x "$address")" , && read_response 7
        assert_matches "$response" "^0x0*${address#0x}\\|"
        assert_equal "${response#*|}" "$CHAIN"
        read_response 3
        assert_matches "$response" '^0x0+\|\?\?\|\?\?:0$'
        stop_server 0
    done
    assert_equal "$("$COMPAT/addr2line" -e app "$(get_symbol_address app _fini)")" '??:?'
}

test_syzkaller_finds_the_end_of_each_batch() {
    local tool
    for tool in addr2line llvm-addr2line; do
        start_server "$COMPAT/$tool" -afi -e app
        for _ in 1 2; do
            send_lines "$(get_leaf_address app)" "$(get_symbol_address app check)" 0xffffffffffffffff && read_response 13
            assert_contains "$response" "|$CHAIN|0x"
            assert_contains "$response" "|check|$FILE:41|0xffffffffffffffff|??|??:0"
        done
        stop_server 0
    done
}

test_faddr2lines_comma_gets_no_result_where_address_zero_is_code() {
    g++ -g -O2 -c src/shapes.cc -o module.ko
    local tool
    for tool in addr2line llvm-addr2line; do
        start_server "$COMPAT/$tool" --functions --pretty-print --inlines --addresses --exe=module.ko
        send_lines 0 , && read_response 1
        assert_matches "$response" '^0x0+: _Z.* at .*shapes.cc:[1-9]'
        read_response 1
        assert_matches "$response" '^0x0+: \?\? \?\?:0$'
        stop_server 0
    done
}

test_no_bad_request_or_module_shifts_the_responses() {
    local request
    mkfifo pipe
    head -c 300 app >truncated
    head -c 300 app.symdex >damaged.symdex
    start_server "$COMPAT/llvm-symbolizer"
    for request in '' ' ' 'absent 1' 'absent 1' '. 1' 'pipe 1' 'truncated 1' 'damaged.symdex 1' \
        '"app 1' 'app' 'app 1z' $'\xff\e[2J 1' 'BUILDID:abcd 1' "app $(printf '%*s' 3000000 1)"; do
        send_lines "$request" && read_response 3
        assert_equal "$response" '??|??:0:0|'
        send_lines 'app check' && read_response 3
        assert_equal "$response" "check|$FILE:41:0|"
    done
    stop_server 0
    assert_equal "$(grep -c absent messages)" 1
    assert_lacks "$(<messages)" $'\e'
}

test_a_missing_module_is_named_whatever_it_is_called() {
    run 0 "$COMPAT/llvm-symbolizer" 'file 1'
    assert_equal "$err" 'symdex: file: No such file or directory'
}

test_damage_is_reported_once_and_the_responses_stay_synchronized() {
    local tool i
    for i in {1..4000}; do echo "int function_$i(int x) { return x * $i; }"; done >many.c
    gcc -g -shared many.c -o many && symdex convert many
    llvm-nm-22 many | awk '/function_/ { print $1 }' >addresses
    printf damage | dd of=many.symdex bs=1 seek=$(($(stat -c %s many.symdex) / 2)) conv=notrunc
    for tool in llvm-addr2line addr2line; do
        run 0 "$COMPAT/$tool" -fe many.symdex <addresses
        assert_equal "$(wc -l <"$OUT") $err" '8000 symdex: many.symdex: the index is damaged'
    done
    run 1 symdex lookup many.symdex <addresses
    assert_equal "$(wc -l <"$OUT")" 4000
    assert_contains "$out" ': error: the index is damaged'

    cp many.symdex copy.symdex
    # shellcheck disable=SC2094 # the requests wait for the first report
    {
        cat addresses
        wait_until test -s errors
        cp copy.symdex many.symdex
        cat addresses
    } | "$COMPAT/addr2line" -e many.symdex 2>errors >/dev/null
    assert test "$(grep -c 'the index is damaged' errors)" -ge 2
}

test_every_architecture_name_is_taken_as_a_suffix() {
    local arch
    for arch in armv7em armv6m s390x ppc64le aarch64; do
        run 0 "$COMPAT/llvm-symbolizer" "app:$arch $(get_symbol_address app check)"
        assert_contains "$out" check
    done
}

test_hundreds_of_modules_fit_in_few_descriptors() {
    local i address
    address=$(get_symbol_address app check)
    for i in {1..600}; do echo "$i.symdex"; done >names
    xargs sh -c 'tee "$@" <app.symdex >/dev/null' tee <names
    sed "s/$/ $address/" names names >requests
    ulimit -n 256
    run 0 "$COMPAT/llvm-symbolizer" <requests
    assert_equal "$(grep -c '^check$' "$OUT") $err" '1200 '
}

test_an_index_overwritten_in_place_is_reopened() {
    local tool
    echo 'int check(void) { return 1; }' >other.c
    gcc -g -shared other.c -o other && symdex convert other
    for tool in llvm-addr2line addr2line; do
        cp app.symdex live.symdex
        start_server "$COMPAT/$tool" -s -e live.symdex
        send_lines check+0 && read_response 1
        assert_equal "$response" shapes.cc:41
        cp other.symdex live.symdex
        send_lines check+0 && read_response 1
        assert_equal "$response" other.c:1
        stop_server 0
    done
}

test_the_dialect_follows_the_programs_name_or_the_subcommand() {
    local address name
    address=$(get_symbol_address app check)
    for name in llvm-symbolizer-22 llvm-addr2line-22 aarch64-linux-gnu-addr2line; do
        ln -s "$BUILD/symdex" "$name"
    done
    assert_equal "$(./llvm-symbolizer-22 -se app "$address")" $'check\nshapes.cc:41:0'
    assert_equal "$(./llvm-addr2line-22 -pase app "$address")" "$address: shapes.cc:41"
    assert_equal "$(./aarch64-linux-gnu-addr2line -pase app "$address")" "$(printf 0x%016x "$address"): shapes.cc:41"
    for name in llvm-symbolizer llvm-addr2line addr2line; do
        assert_equal "$(symdex "$name" -ae app "$address")" "$("$COMPAT/$name" -ae app "$address")"
        assert_contains "$("$COMPAT/$name" --version)" symdex
        assert_contains "$("$COMPAT/$name" -f -i --help)" --inlines
    done
}

test_the_options_of_older_clients_are_understood() {
    run 0 "$COMPAT/llvm-symbolizer" --use-symbol-table=true --demangle=false -inlining=false \
        -functions=linkage -default-arch=x86_64 -print-address -obj=app "$(get_leaf_address app)"
    assert_equal "$out" "$(get_leaf_address app)"$'\n_ZN6shapes4workEi\n'"$FILE:13:17"
}

test_frame_is_a_well_formed_unknown() {
    run 0 "$COMPAT/llvm-symbolizer" -e app "FRAME $(get_symbol_address app check)"
    assert_same_files "$OUT" <(printf '??\n\n')
    run 0 "$COMPAT/llvm-symbolizer" -e app --output-style=JSON "FRAME $(get_symbol_address app check)"
    assert_equal "$(jq -c '.[0].Frame' "$OUT")" '[]'
}

test_data_takes_a_symbol_and_every_alias_is_found() {
    run 0 "$COMPAT/llvm-symbolizer" -e app 'DATA table+4'
    assert_equal "$out" "table"$'\n'"$(($(get_symbol_address app table))) 40"$'\n'"$FILE:6"
    assert_equal "$("$COMPAT/llvm-addr2line" -se app add+0 plus | xargs)" 'shapes.cc:54 shapes.cc:54'
}

test_a_slice_is_chosen_by_the_request_or_by_default() {
    local arch
    for arch in x86_64 arm64; do
        echo "int on_$arch(void) { return 1; }" >"$arch.c"
        clang-22 -g --target="$arch-apple-macos11" -c "$arch.c"
        ld64.lld-22 -arch "$arch" -platform_version macos 11 11 -dylib "$arch.o" -o "$arch.dylib"
    done
    llvm-lipo-22 -create x86_64.dylib arm64.dylib -output both
    ln -s "$(command -v llvm-lipo-22)" lipo
    PATH=$PWD:$PATH dsymutil-22 both -o elsewhere.dSYM
    run 0 "$COMPAT/llvm-symbolizer" -s --default-arch=arm64 --dsym-hint=elsewhere.dSYM \
        "both $(get_symbol_address arm64.dylib _on_arm64)" "\"both:x86_64\" $(get_symbol_address x86_64.dylib _on_x86_64)"
    assert_matches "$out" $'^on_arm64\narm64.c:1:.*on_x86_64\nx86_64.c:1:'
}

test_run_points_every_client_at_the_links() {
    run 0 symdex run --links
    assert_equal "$out" "$COMPAT"
    PPROF_TOOLS=/mine run 0 symdex run -- env
    assert_contains "$out" "PATH=$COMPAT:$PATH"
    assert_contains $'\n'"$out" $'\n'"PPROF_TOOLS=$COMPAT/,/mine"
    assert_contains "$out" "JEPROF_TOOLS=$COMPAT/,$BUILD/,"
    assert_contains "$out" "MSAN_SYMBOLIZER_PATH=$COMPAT/llvm-symbolizer"
    assert_contains "$(symdex run addr2line --version)" symdex
}

test_run_has_the_commands_status_or_a_shells() {
    run 7 symdex run sh -c 'exit 7'
    run 127 symdex run ./absent
    run 126 symdex run src/shapes.cc
    run 2 symdex run
    cp "$BUILD/symdex" alone
    run 1 ./alone run true
    assert_contains "$err" 'the links are in neither'
}

test_response_files_nest_but_may_not_include_themselves() {
    printf '@inner\r\n' >outer && echo "'--version'" >inner
    run 0 symdex addr2line @outer
    assert_contains "$out" 'addr2line (symdex)'
    echo @outer >inner
    run 1 symdex addr2line @outer
    assert_contains "$err" 'more than 2000 response files'
    run 1 symdex addr2line @.
    assert_contains "$err" 'cannot read the response file'
}

run_tests "$@"
