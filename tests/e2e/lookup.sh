#!/bin/bash
# `symdex lookup`: its requests and its output.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_dialects.sh"

setup_file() {
    build_shapes app clang++-22 -fdebug-prefix-map="$PWD=/build"
    symdex convert app
    cp "$TESTDATA/lookup/merged.c" .
    clang-22 -g -O2 -shared -fPIC -fdebug-prefix-map="$PWD=." merged.c -o merged
}

test_an_inline_chain_is_readable_and_demangled() {
    local address
    address=$(get_leaf_address app)
    run 0 symdex lookup app "$address"
    assert_equal "$out" "$address: shapes::leaf(int) at /build/src/shapes.cc:13:17
  inlined into shapes::middle(int) at /build/src/shapes.cc:18:12
  inlined into shapes::work(int) at /build/src/shapes.cc:24:44"
    assert_equal "$err" ''
}

test_names_and_paths_can_be_printed_in_other_formats() {
    run 0 symdex lookup --no-demangle app "$(get_leaf_address app)"
    assert_contains "$out" 'into _ZN6shapes4workEi at /build/src/'
    run 0 symdex lookup --short-names --relative-paths app "$(get_leaf_address app)"
    assert_contains "$out" 'into work at src/shapes.cc:24'
    run 0 symdex lookup --prefix-map /build=/first --prefix-map /build/src=/second \
        --prefix-map /bui=/part app "$(get_leaf_address app)"
    assert_contains "$out" 'at /second/shapes.cc:13'
}

test_json_is_what_llvm_symbolizer_prints() {
    printf '%s\n' "$(get_leaf_address app)" "$(get_symbol_address app _fini)" 0x1 >addresses
    run 0 symdex lookup --json app <addresses
    assert_equal "$out" "$(llvm-symbolizer-22 --no-debuginfod --output-style=JSON -e app <addresses)"
}

test_the_index_alone_is_sufficient() {
    local address expected
    address=$(get_leaf_address app)
    expected=$(symdex lookup app "$address")
    rm app
    run 0 symdex lookup app.symdex "$address"
    assert_equal "$out" "$expected"
}

test_a_build_id_finds_the_index_in_a_store() {
    symdex convert app --store store
    SYMDEX_PATH=store run 0 symdex lookup --build-id "$(readelf -n app | awk '/Build ID/ { print $3 }')" check
    assert_contains "$out" 'check at /build/src/shapes.cc:41'
}

test_an_unknown_address_is_not_an_error() {
    run 0 symdex lookup app 1 ffffffffffffffff
    assert_equal "$out" $'0x1: ??\n0xffffffffffffffff: ??'
}

test_a_symbol_without_lines_shows_the_offset() {
    run 0 symdex lookup app _fini+4
    assert_equal "$out" "$(get_symbol_address app _fini 4): _fini+0x4"
}

test_address_lists_are_read_with_crlf_comments_and_blank_lines() {
    local a b list
    a=$(get_leaf_address app) b=$(get_symbol_address app check)
    symdex lookup app "$a" "$b" >expected
    for list in "$a\n$b" "$a\r\n$b\r\n" "$a\r$b\r" "\xef\xbb\xbf$a\n\n  \n\t$b  \n" "${a^^}\n000${b#0x}\n" \
        "$a $b\n" "$a,$b,\n" "\"$a\";\"$b\"\n" "[<${a#0x}>]\n[$b]\n" "# crash\n$a # top\n${b#0x}:\n"; do
        run 0 symdex lookup app < <(printf '%b' "$list")
        assert_same_files "$OUT" expected
    done
}

test_addresses_are_read_as_debuggers_and_editors_write_them() {
    local address hex request encoding
    address=$(get_symbol_address app check)
    hex=${address#0x}
    symdex lookup app "$address" "$address" >expected
    for request in "+0x$hex" "(+0x$hex)" "0${hex}h" "0x0000'$hex" "00000000\`0000$hex" "0x$hex." "*0x$hex" \
        "0x$hex <max<int>(int, int)+4>" "=> 0x$hex <+4>:  mov \$0x1,%eax" "$hex <check>:" "\`0x$hex\`" \
        $'\e[34m'"0x$hex"$'\e[m' "#0  0x$hex" "#12 0x$hex in check (p=0x7ffe) at a.c:3" "#01 pc 0000$hex /a.so" \
        "0x$hex in check ()"; do
        run 0 symdex lookup app < <(printf '%s\n' "$request" '#1 bad build' "#$address" "$request")
        assert_same_files "$OUT" expected
    done
    for encoding in UTF-16 UTF-16LE UTF-16BE; do
        run 0 symdex lookup app < <(printf '%s\r\n' '# crash' "$address" "$address" | iconv -t "$encoding")
        assert_same_files "$OUT" expected
    done
    run 0 symdex lookup app < <(printf '%s\r' '# crash' check "$address")
    assert_equal "$(grep -c ': check at' "$OUT")" 2
    run 1 symdex lookup app "#1  check (p=$address) at a.c:3"
    assert_contains "$out" ': error: '
}

test_a_malformed_line_gets_an_error_record_and_the_rest_continue() {
    printf '%s\n' 12zz check 10000000000000000 nowhere check+1x >requests
    run 1 symdex lookup app <requests
    assert_equal "$(grep -c ': error: ' "$OUT") $(wc -l <"$OUT")" '4 5'
    assert_matches "$out" $'^12zz: error: not a hex address[^\n]*\n0x[0-9a-f]+: check at'
    assert_contains "$err" "no result for 4 requests, such as '12zz'"
    run 1 symdex lookup --json app <requests
    assert_equal "$(jq -r 'if .Error then "error" else .Symbol[0].FunctionName end' "$OUT" | xargs)" \
        'error check error error error'
}

test_a_line_past_the_limit_gets_one_error() {
    run 0 symdex lookup app < <(printf '%*s\n' $((1024 * 1024 - 1)) 1)
    assert_equal "$out" '0x1: ??'
    run 1 symdex lookup app < <(printf '%*s\n2\n' $((3 * 1024 * 1024)) 1)
    assert_matches "$out" $'^: error: the line is longer than 1 MiB\n0x2: \\?\\?$'
}

test_a_symbol_takes_an_offset_in_every_usual_form() {
    local form
    symdex lookup app "$(get_symbol_address app check 16)" >expected
    for form in check+16 check+0x10 'check + 0X10' '<check+16>' check+0x10/0x40 \
        '<check+16>:' "'check+16',"; do
        run 0 symdex lookup app "$form"
        assert_same_files "$OUT" expected
    done
}

test_hex_takes_priority_over_a_name() {
    run 0 symdex lookup app add add+0
    assert_matches "$out" $'^0xadd: \\?\\?\n0x[0-9a-f]+: (add|plus) at'
    assert_contains "$err" "'add' is read as the address 0xadd; for the symbol, write add+0"
}

test_a_demangled_name_finds_one_overload_or_all() {
    run 0 symdex lookup --json app 'shapes::work(int, int)+1'
    assert_equal "$(jq -r .Address "$OUT")" "$(get_symbol_address app _ZN6shapes4workEii 1)"
    run 0 symdex lookup --json app shapes::work
    assert_equal "$(jq -r .Address "$OUT" | xargs)" "$(get_symbol_address app _ZN6shapes4workEi) $(get_symbol_address app _ZN6shapes4workEii)"
}

test_a_name_is_found_in_its_languages_syntax() {
    local pair
    local -a pairs=('_ZNKR1S3getEv S::get' '_ZN1S4nameB5cxx11Ev S::name'
        '_Z3maxIjET_S0_S0_ max<unsigned int>'
        '_RINvXCs1_1aNtB3_1SNtB3_1T3runmEB3_ <a::S as a::T>::run::<u32>'
        '_RINvXCs1_1aNtB3_1SNtB3_1T3runmEB3_ <<a::S as a::T>::run::<u32>+0>')
    printf 'void %s(void) {}\n' "${pairs[@]%% *}" | sort -u >names.c
    gcc -g -shared names.c -o names
    for pair in "${pairs[@]}"; do
        run 0 symdex lookup --json names "${pair#* }"
        assert_equal "$(jq -r .Address "$OUT")" "$(get_symbol_address names "${pair%% *}")"
    done
}

test_brackets_may_be_separated_from_their_addresses() {
    symdex lookup app 1 2 3 >expected
    run 0 symdex lookup app <<<$'[ 0x1, 0x2 ]\n[\n  "0x3"\n]'
    assert_same_files "$OUT" expected
}

test_the_columns_mark_allows_for_escaped_bytes() {
    printf '/* d\xe9j\xe0 \xb5s */ int late(void) { return 1; }\n' >latin1.c
    clang-22 -g -O2 -shared latin1.c -o latin1
    run 0 symdex lookup --source=0 latin1 late
    assert_equal "$(awk 'NR == 3 { print index($0, "^") }' "$OUT")" \
        "$(awk 'NR == 2 { print index($0, "return") }' "$OUT")"
}

test_the_offset_chooses_among_static_functions_of_one_name() {
    echo 'static void twin(void) {} void *small = twin;' >small.c
    echo 'volatile int v; static void twin(void) { v++; v++; v++; v++; v++; } void *large = twin;' >large.c
    gcc -g -shared -fPIC small.c large.c -o twins
    run 0 symdex lookup twins twin
    assert_matches "$out" 'small.c:1.*large.c:1'
    run 0 symdex lookup twins twin+40
    assert_matches "$out" $'^[^\n]*large.c:1:[0-9]+$'
}

test_a_section_and_offset_find_code_in_an_object_file() {
    printf '%s\n' 'int plain(void) { return 1; }' \
        '__attribute__((section(".init.text"))) int early(void) { return 2; }' \
        '__attribute__((section(".exit.text"))) int late(void) { return 3; }' >module.c
    gcc -g -c module.c
    assert_equal "$(lookup_frames module.o 4)" 'plain module.c:1'
    assert_equal "$(lookup_frames module.o .init.text+4)" 'early module.c:2'
    assert_equal "$(lookup_frames module.o 4 --section .exit.text)" 'late module.c:3'
    assert_equal "$(lookup_frames module.o 0xc --section .init.text)" '??'
    run 1 symdex lookup -j .absent module.o 0
    assert_contains "$err" 'no section named .absent'
}

test_a_return_address_is_the_call_before_it() {
    local after
    after=$(printf '0x%x' $(($(find_instruction merged 'call.*accept' check) + 5)))
    assert_equal "$(lookup_frames merged "$after")" check
    assert_equal "$(lookup_frames merged "$after" --return-address)" 'check merged.c:9'
}

test_the_nearest_line_is_marked_and_can_name_the_wrong_branch() {
    local call
    call=$(find_instruction merged 'call.*report' check)
    run 0 symdex lookup merged "$call"
    assert_equal "$out" "$call: check+0x15 in ./merged.c"
    run 0 symdex lookup --nearest-line merged "$call"
    assert_equal "$out" "$call: check at ./merged.c:6:9 (approximate)"
    assert_equal "$(lookup_frames merged "$call" --nearest-line=next)" 'check merged.c:12'
    assert_equal "$(lookup_frames merged "$call" --nearest-line=either)" 'check merged.c:12'
    run 0 symdex lookup --json --nearest-line merged "$call" check
    assert_equal "$(jq '.Symbol[0].Approximate' "$OUT" | xargs)" 'true null'
}

test_data_gives_the_variable_and_its_declaration() {
    run 0 symdex lookup --data app table+4 1
    assert_equal "$out" "$(get_symbol_address app table 4): table+0x4 (40 bytes) at /build/src/shapes.cc:6"$'\n0x1: ??'
    run 0 symdex lookup --data --json app table+4
    assert_equal "$(jq -c .Data "$OUT")" "{\"Name\":\"table\",\"Size\":\"0x28\",\"Start\":\"$(get_symbol_address app table)\"}"
}

test_aliases_are_listed_on_request() {
    run 0 symdex lookup --aliases app plus+1
    assert_matches "$out" $': add at.*\n  also named plus$|: plus at.*\n  also named add$'
    run 0 symdex lookup --aliases --json app plus check
    assert_equal "$(jq -c '.Aliases + [.Symbol[0].FunctionName] | sort' "$OUT" | tr -d '\n')" '["add","plus"]["check"]'
}

test_source_marks_the_line_and_the_column() {
    run 0 symdex lookup --source=1 --prefix-map /build=. app "$(get_leaf_address app)"
    assert_equal "$(sed -n 2,5p "$OUT")" "      12 | {
    > 13 | 	return counter += x * 3; // leaf's body, after a tab
         | 	               ^
      14 | }"
}

test_source_that_cannot_be_read_is_a_note() {
    run 0 symdex lookup --source app check
    assert_contains "$out" 'no source: No such file'
    build_shapes app clang++-22 -fdebug-prefix-map="$PWD=/build" -gdwarf-4 # which has no MD5
    symdex convert app
    echo short >src/shapes.cc
    run 0 symdex lookup --source --prefix-map /build=. app check
    assert_contains "$out" 'no source: the file ends before that line'
    rm src/shapes.cc && mkfifo src/shapes.cc
    run 0 timeout 60 symdex lookup --source --prefix-map /build=. app check
    assert_contains "$out" 'no source: '
    rm src/shapes.cc && truncate -s 129M src/shapes.cc
    run 0 symdex lookup --source --prefix-map /build=. app check
    assert_contains "$out" 'no source: File too large'
}

test_color_is_for_terminals_unless_disabled() {
    export TERM=xterm
    assert_lacks "$(symdex lookup app check)" $'\e['
    assert_contains "$(symdex lookup --color app check)" $'\e['
    assert_contains "$(script -qec 'symdex lookup app check' /dev/null)" $'\e['
    assert_lacks "$(NO_COLOR=1 script -qec 'symdex lookup app check' /dev/null)" $'\e['
}

test_malicious_names_and_paths_are_escaped() {
    printf '%s\n' '#line 1 "a\n\033[2J\"\377.c"' 'int plain(void) { return 1; }' >odd.c
    gcc -g -shared -fPIC odd.c -o odd.so
    local address tool
    address=$(get_symbol_address odd.so plain)
    objcopy --redefine-sym plain=$'two\nlines\e[1m' odd.so
    run 0 symdex lookup odd.so "$address"
    assert_contains "$out" 'two\x0alines\x1b[1m at '
    assert_contains "$out" '/a\x0a\x1b[2J"\xff.c:1'
    run 0 symdex lookup --json odd.so "$address"
    assert_equal "$(jq -r '.Symbol[0].FunctionName' "$OUT")" $'two\nlines\e[1m'
    assert iconv -f UTF-8 -t UTF-8 -o /dev/null "$OUT"
    for tool in llvm-addr2line addr2line; do
        assert_equal "$("$COMPAT/$tool" -fe odd.so "$address" | wc -l)" 2
    done
}

test_each_response_comes_before_the_next_request() {
    start_server symdex lookup app
    send_lines 1 && read_response 1
    assert_equal "$response" '0x1: ??'
    send_lines check && read_response 1
    assert_contains "$response" 'check at'
    stop_server 0
}

test_a_long_batch_loses_nothing() {
    seq 1 60000 >addresses
    symdex lookup app <addresses | sed -n 's/^0x\([0-9]*\):.*/\1/p' >printed
    assert_same_files printed addresses
}

test_an_index_overwritten_in_place_is_an_error() {
    symdex convert merged
    start_server symdex lookup app.symdex
    send_lines 1 && read_response 1
    cp merged.symdex app.symdex
    send_lines "$(get_symbol_address app check)"
    stop_server 1
    assert_contains "$(<messages)" 'app.symdex was overwritten'
}

test_output_that_cannot_be_written_fails() {
    run 1 bash -c 'symdex lookup app check >/dev/full'
    assert_contains "$err" 'cannot write the output: No space left'
    run 1 bash -c 'symdex lookup app check >&-'
    run 1 timeout 60 bash -c "trap '' PIPE; yes 1 2>&- | symdex lookup app | head -n 1; exit \${PIPESTATUS[1]}"
    assert_equal "$err" ''
}

test_wrong_usage_has_status_2_and_a_missing_file_1() {
    local arguments
    for arguments in '' '--absent app' '--nearest-line=up app' '--source=many app' '--prefix-map x app' \
        '--data --return-address app' '--section .text --base 1000 app'; do
        # shellcheck disable=SC2086 # several words
        run 2 symdex lookup $arguments
        assert_contains "$err" 'symdex lookup --help'
    done
    run 1 symdex lookup absent 0
    assert_contains "$err" 'No such file'
}

run_tests "$@"
