#!/bin/bash
# `symdex addresses`. tests/unit/search.c checks its ranges against lookups at every address.
. "$(dirname "$0")/lib.sh"

setup_file() {
    mkdir -p src/geometry
    cp "$TESTDATA/search/shapes.cc" src/geometry
    g++ -g -O2 -no-pie -Wl,--build-id ./src/geometry/../geometry/shapes.cc -o app
    symdex convert app
}

# get_location TEXT
get_location() {
    echo "shapes.cc:$(find_line src/geometry/shapes.cc "$1")"
}

# list_symbols FILE LOCATION: the outermost functions of its ranges.
list_symbols() {
    symdex addresses --json --no-demangle "$@" | jq -r '.Symbol[-1].FunctionName' | sort -u | xargs
}

test_a_result_is_a_range_and_then_the_lookup_at_its_start() {
    run 0 symdex addresses app "$(get_location multiplies)"
    assert_matches "$out" '^0x[0-9a-f]+-0x[0-9a-f]+: geometry::Square::get_area\(\) const at '
    assert_contains "$out" '  inlined into get_first'
    assert_contains "$out" '  inlined into main at '
    assert_equal "$(sed -E 's/^(0x[0-9a-f]+)-0x[0-9a-f]+/\1/' "$OUT")" \
        "$(sed -n 's/-0x.*//p' "$OUT" | symdex lookup app)"
}

test_a_function_is_one_range_with_the_size_of_its_symbol() {
    local address size
    read -r address size _ < <(nm -S app | grep ' get_first$')
    run 0 symdex addresses --json app get_first
    assert_equal "$(jq -r '[.Location, .Address, .EndAddress] | join(" ")' <<<"$out")" \
        "$(printf 'get_first 0x%x 0x%x' $((0x$address)) $((0x$address + 0x$size)))"
}

test_the_line_of_a_call_includes_the_inlined_callee() {
    run 0 symdex addresses --json app "$(get_location 'first call')"
    assert_contains "$(jq -r '.Symbol[0].FunctionName' <<<"$out")" get_area
    assert_equal "$(list_symbols app "$(get_location 'first call')")" "$(list_symbols app get_first)"
}

test_a_file_matches_by_trailing_components() {
    local location expected prefix
    location=$(get_location multiplies)
    expected=$(symdex addresses app "$location")
    for prefix in ./ geometry/ src//geometry/ ../src/geometry/ "$(realpath ../setup_file)/src/geometry/"; do
        assert_equal "$(symdex addresses app "$prefix$location")" "$expected"
    done
    assert_equal "$(symdex addresses app " $location:12:"$'\r')" "$expected"
    for location in "${location#s}" "metry/$location" "src/$location" "/geometry/$location"; do
        run 1 symdex addresses app "$location"
        assert_contains "$err" "no source path matches '${location%:*}'"
    done
}

test_a_line_without_code_names_the_next_line_with_code() {
    local location next
    location=$(get_location 'no code here') next=$(get_location 'calls add_state')
    run 1 symdex addresses app "$location" get_first
    assert_equal "$err" "symdex: $location: line ${location#*:} has no code; the next line with code is $next"
    assert_equal "$out" "$(symdex addresses app get_first)"
    run 1 symdex addresses --json app "$location"
    assert_equal "$(jq -r '"\(.Location) \(.NextLine)"' <<<"$out")" "$location ${next#*:}"
    run 1 symdex addresses app shapes.cc:9999
    assert_contains "$err" 'no later line has'
}

test_a_function_matches_by_linkage_source_or_demangled_name() {
    local name
    for name in _ZNK8geometry6Square8get_areaEv get_area geometry::Square::get_area \
        'geometry::Square::get_area() const'; do
        assert_equal "$(list_symbols app "$name")" "$(list_symbols app get_first) main"
    done
    assert_equal "$(list_symbols app geometry::scale | wc -w)" 2
    assert_matches "$(list_symbols app 'geometry::scale(int)')" '^_ZN8geometry5scaleEi[^ ]*$'
    assert_matches "$(list_symbols app 'geometry::scale( long,char const * )')" '^_ZN8geometry5scaleElPKc[^ ]*$'
    assert_equal "$(list_symbols app negate | wc -w)" 2
    assert_equal "$(list_symbols app geometry::negate)" "$(list_symbols app negate)"
    assert_matches "$(list_symbols app 'geometry::negate<long>')" '^_ZN8geometry6negateIl[^ ]*$'
    assert_equal "$(symdex addresses app get_first_alias)" "$(symdex addresses app get_first)"
}

test_the_mangled_name_of_a_static_function_finds_its_inlined_copies() {
    local name
    for name in add_state 'add_state(int)' _ZL9add_statei; do
        assert_equal "$(list_symbols app "$name")" '_Z8validatei _ZL9add_statei'
    done
}

test_a_function_includes_its_cold_part_at_every_detail() {
    local file name
    symdex convert --detail=functions app -o functions.symdex
    strip -g app -o symbols_only
    for file in app functions.symdex symbols_only; do
        for name in validate 'validate(int)' _Z8validatei; do
            assert_equal "$(list_symbols "$file" "$name")" '_Z8validatei _Z8validatei.cold'
        done
        assert_equal "$(list_symbols "$file" _Z8validatei.cold)" _Z8validatei.cold
    done
    run 1 symdex addresses functions.symdex shapes.cc:1
    assert_contains "$err" 'has no lines'
    run 1 symdex addresses symbols_only shapes.cc:1
    assert_contains "$err" 'has no DWARF'
}

test_a_function_matches_its_symbol_versions_but_not_a_plt_stub() {
    printf '%s\n' 'int puts(const char *);' 'int old_print(void) { return puts("") + 1; }' \
        '__asm__(".symver old_print, print@V1, remove");' >versions.c
    echo 'V1 {};' >versions.map
    gcc -shared -fPIC -Wl,--version-script=versions.map versions.c -o versions.so
    assert_equal "$(list_symbols versions.so print)" print@V1
    assert_equal "$(list_symbols versions.so puts@plt)" puts@plt
    run 1 symdex addresses versions.so puts
}

test_a_rust_function_matches_by_its_path() {
    echo '#[inline(never)] pub fn double(x: u32) -> u32 { x.wrapping_mul(2) }' >numbers.rs
    rustc -g -O --crate-type=lib --emit=obj numbers.rs
    assert_matches "$(list_symbols numbers.o numbers::double)" '^_[ZR].*6double'
}

test_file_offsets_lead_back_to_the_same_frames() {
    run 0 symdex addresses --json --file-offset app get_area
    local offsets=$out
    assert test $(($(jq -rs '.[0].Address' <<<"$offsets"))) -lt "$(stat -c %s app)"
    assert_equal "$(jq -r .Address <<<"$offsets" | symdex lookup --json --file-offset app | jq -c .Symbol)" \
        "$(symdex addresses --json app get_area | jq -c .Symbol)"
    objcopy --only-keep-debug app only.debug
    run 1 symdex addresses --file-offset only.debug main
    assert_contains "$err" 'has no file offsets'
}

test_overlays_have_their_link_time_addresses() {
    printf '__attribute__((section(".%s"))) int %s(int x) { return x * %d; }\n' one one 3 two two 5 >overlays.c
    echo 'SECTIONS { OVERLAY 0x8000 : AT(0x20000) { .one { *(.one) } .two { *(.two) } } }' >overlays.ld
    gcc -g -O1 -nostdlib -static -fno-asynchronous-unwind-tables -Wl,-T,overlays.ld,-e,one,--build-id=none \
        overlays.c -o firmware
    run 0 symdex addresses --json firmware one overlays.c:2
    assert_equal "$(jq -r '"\(.Address) \(.Symbol[0].FunctionName) \(.Symbol[0].StartAddress)"' <<<"$out")" \
        $'0x8000 one 0x8000\n0x8000 two 0x8000'
}

test_invalid_locations_are_errors() {
    run 2 symdex addresses app
    run 1 symdex addresses app missing _ZL5state '' shapes.cc:0 shapes.cc:4294967296
    assert_equal "$out" ''
    assert_equal "$(grep -c 'no function of that name has code' "$ERR")" 3
    assert_equal "$(grep -c 'a line number must be from 1 to 4294967295' "$ERR")" 2
}

run_tests "$@"
