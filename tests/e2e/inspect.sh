#!/bin/bash
# symdex info, dump and symbols.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_inspect.sh"

setup_file() {
    cp "$TESTDATA/inputs/chain.c" .
    gcc -g -O2 -Wl,--build-id=0x0123456789abcdef chain.c -o app
    build_cxx g++ cxx
    symdex convert app cxx
}

test_info_gives_the_identity_and_accounts_for_every_byte() {
    run 0 symdex info app
    assert_matches "$out" 'build ID +0123456789abcdef.*detail +full.*missing +nothing.*#{30}'
    assert_matches "$out" "total +$(stat -c %s app.symdex)\$"
    run 0 symdex info --json app.symdex
    assert_equal "$(jq -r '[.id, .detail, .type, ([.tables[].size] | add)] | join(" ")' "$OUT")" \
        "0123456789abcdef full position-independent $(stat -c %s app.symdex)"
}

test_info_lists_the_layout_that_readelf_sees() {
    local address size
    read -r address size < <(readelf -SW app | sed -n 's/.* \.text  *PROGBITS *\([^ ]*\) [^ ]* \([^ ]*\).*/\1 \2/p')
    run 0 symdex info --layout app
    assert_contains "$out" "$address-$(printf %016x $((0x$address + 0x$size)))  code  .text"
    assert_equal "$(grep -c 'file offset 0x' "$OUT")" "$(readelf -lW app | grep -c LOAD)"
}

test_info_says_what_is_missing() {
    strip -g app
    symdex convert --allow-incomplete app -o index
    run 0 symdex info index
    assert_matches "$out" 'missing +all DWARF'
    assert_equal "$(symdex info --json index | jq -c .missing)" '["dwarf"]'
}

test_each_view_finds_an_index_by_build_id() {
    local command
    symdex convert app --store store
    for command in dump symbols; do
        assert_same_files <(SYMDEX_PATH=store symdex "$command" --build-id 0123456789ABCDEF) <(symdex "$command" app)
    done
    assert_contains "$(SYMDEX_PATH=store symdex info --build-id 0123456789abcdef)" store/buildid/
}

test_dump_shows_a_function_with_its_inline_tree_and_lines() {
    run 0 symdex dump app outer
    assert_equal "$(sed -E "s|/.*/||; s/0x[0-9a-f]+/A/g; s/(c:[0-9]+):[0-9]+/\1/" "$OUT" | uniq)" \
        'A-A  outer at chain.c:9
  inlined:
    mid at chain.c:10  A-A
      leaf at chain.c:6  A-A
  lines:
    A  chain.c:3
    A  chain.c:7
    A  chain.c:11
    A  chain.c:12'
    assert_equal "${out%%-*}" "$(get_symbol_address app outer)"
    assert_lacks "$(symdex dump --no-lines app outer)" lines:
    assert_lacks "$(symdex dump --no-inlines app outer)" leaf
}

test_dump_holds_what_a_lookup_gives_at_every_address() {
    symdex dump --json --no-demangle cxx | jq -c '
        def number: .[2:] | explode | reduce .[] as $c (0; . * 16 + $c - (if $c > 96 then 87 else 48 end));
        . as $f | range(.start | number; .end | number) as $at
        | [$f.inlined[] | select(any(.ranges[]; (.[0] | number) <= $at and $at < (.[1] | number)))] as $calls
        | ([$f.lines[] | select((.address | number) <= $at)] | last) as $row
        | [$at, [$f.name, $calls[].name], [($calls[], $row) | [.file // "", .line // 0, .column // 0]]]' >dumped
    assert test "$(wc -l <dumped)" -gt 500
    jq '.[0]' dumped | xargs printf '%x\n' | symdex lookup --json --no-demangle cxx |
        jq -c '.Symbol | reverse | [map(.FunctionName), map([.FileName, .Line, .Column])]' >looked_up
    assert_same_files <(jq -c '.[1:]' dumped) looked_up
}

test_dump_is_limited_to_a_range() {
    local start end
    start=$(get_symbol_address app outer 1) end=$(get_symbol_address app outer 3)
    run 0 symdex dump --json app --start "$start" --end "$end"
    assert_equal "$(jq -r '"\(.name) \(.start) \(.end)"' "$OUT")" "outer $start $end"
    run 2 symdex dump app --start "$end" --end "$start"
    run 2 symdex dump app --start here
}

test_symbols_are_those_of_nm_in_address_order() {
    run 0 symdex symbols --no-demangle cxx
    assert sort -c -s -k1,1 "$OUT"
    llvm-nm-22 -S --defined-only cxx | awk '$2 !~ /^0+$/ && NF == 4 { print $1, substr($2, 9), $4 }' |
        sed 's/@.*//' | sort >expected
    assert test "$(wc -l <expected)" -gt 10
    assert_equal "$(cut -f1 "$OUT" | awk '{ print $1, $2, $4 }' | sed 's/@.*//' | sort | comm -13 - expected)" ''
}

test_symbols_tells_code_from_data_and_gives_declarations() {
    assert_matches "$(symdex symbols app tally)" $'^[0-9a-f]{16} 00000004 D tally\t.*/chain.c:1$'
    assert_lacks "$(symdex symbols --code app)" tally
    assert_lacks "$(symdex symbols --data app)" outer
    assert_equal "$(symdex symbols --json app outer | jq -r '"\(.address) \(.kind) \(.local)"')" \
        "$(get_symbol_address app outer) code false"
}

test_a_pattern_is_a_whole_name_mangled_or_demangled() {
    local pattern
    for pattern in _ZN5store5drainERNS_6SourceEi 'store::drain(store::Source&, int)' store::drain '*::drai?'; do
        assert_contains "$(symdex symbols cxx "$pattern")" 'T store::drain(store::Source&, int)'
        assert_contains "$(symdex dump cxx "$pattern")" 'store::drain(store::Source&, int) at'
    done
    assert_equal "$(symdex symbols app main outer | wc -l)" 2
    run 1 symdex symbols cxx drain
    assert_contains "$err" "try '*drain*'"
    run 1 symdex dump app tally
}

test_names_are_escaped() {
    local name=$'a"b\n\e[31m\xff' command
    objcopy --redefine-sym "outer=$name" --rename-section ".text=$name" app
    symdex convert app
    for command in dump symbols 'info --layout'; do
        # shellcheck disable=SC2086 # a command and its option
        assert_contains "$(symdex $command app)" 'a"b\x0a\x1b[31m\xff'
        # shellcheck disable=SC2086
        assert_contains "$(symdex $command --json app | jq -ac .)" '"a\"b\n\u001b[31m\ufffd"'
    done
}

test_damage_and_a_full_disk_are_failures() {
    local command
    for command in info dump symbols; do
        run 1 bash -c "symdex $command app >/dev/full"
        assert_contains "$err" 'No space left'
    done
    flip_bit app.symdex $(($(stat -c %s app.symdex) / 2))
    run 1 symdex dump app.symdex
    assert_matches "$err" 'app.symdex.*damaged'
}

run_tests "$@"
