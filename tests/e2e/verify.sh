#!/bin/bash
# symdex verify, alone and against a binary.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_inspect.sh"

setup_file() {
    build_c gcc app
    symdex convert app
}

# assert_verifies BINARY [OPTION...]: the options go to both commands.
assert_verifies() {
    symdex convert "${@:2}" "$1" -o index
    run 0 symdex verify index --against "$@"
    assert_matches "$out" '^index: intact; libdw [0-9.]+ agrees on [1-9][0-9]* address ranges and [1-9]'
}

# build_with_same_id SOURCE SED_SCRIPT [FLAG...]: `first` and `second` differ by the edit, and yet claim to
# be one build. Their indexes have valid checksums.
build_with_same_id() {
    cp "$TESTDATA/inputs/$1" .
    gcc -g -O2 -Wl,--build-id=0x0123456789abcdef "${@:3}" "$1" -o first
    sed -i "$2" "$1"
    gcc -g -O2 -Wl,--build-id=0x0123456789abcdef "${@:3}" "$1" -o second
    symdex convert first second
    run 0 symdex verify second.symdex --against second
}

test_intact_indexes_pass_and_each_damaged_one_is_named() {
    run 0 symdex verify app.symdex app
    assert_equal "$(grep -c 'app.symdex: intact$' <<<"$out")" 2
    run 0 symdex verify -q app.symdex
    assert_equal "$out$err" ''
    cp app.symdex bad.symdex
    flip_bit bad.symdex $(($(stat -c %s bad.symdex) / 2))
    run 1 symdex verify bad.symdex app.symdex
    assert_matches "$err" 'bad.symdex.*damaged'
    assert_equal "$out" 'app.symdex: intact'
}

test_a_damaged_sidecar_fails_even_if_a_store_has_a_good_copy() {
    symdex convert app --store store
    flip_bit app.symdex $(($(stat -c %s app.symdex) / 2))
    run 1 env SYMDEX_PATH=store symdex verify app
    assert_matches "$err" 'app.symdex.*damaged'
}

test_a_binary_without_an_index_is_not_converted() {
    rm app.symdex
    run 1 symdex verify app
}

test_one_wrong_line_under_valid_checksums_is_found() {
    build_with_same_id chain.c 's/^  tally = 3;/#line 40\n&\n#line 12/'
    run 0 symdex verify second.symdex
    run 1 symdex verify second.symdex --against first
    assert_matches "$out" '^0x[0-9a-f]+-0x[0-9a-f]+: line of frame 0: the index has 40, the binary 11$'
    assert_equal "$(lookup_frames second.symdex "${out%%-*}")" 'outer chain.c:40'
    assert_contains "$err" 'second.symdex differs from first in 1 place'
}

test_each_other_wrong_field_is_found() {
    local edit expected
    while IFS='|' read -r edit expected; do
        build_with_same_id chain.c "$edit"
        run 1 symdex verify second.symdex --against first
        assert_contains "$out" "$expected"
    done <<'END'
s/^  tally = 3;/ &/|column of frame 0: the index has 10, the binary 9
s/^  leaf(n);/#line 50\n&\n#line 7/|line of frame 1: the index has 50, the binary 6
s/^  tally = 3;/#line 11 "other.c"\n&\n#line 12 "chain.c"/|file of frame 0
s/leaf/twig/|name of frame 0: the index has twig, the binary leaf
s/^.*void mid.*/#line 60\n&\n#line 6/|start line of frame 0: the index has 60, the binary 5
s/^  leaf(n);/  tally = n + 0x1234;/|number of frames: the index has 2, the binary 3
s/^volatile int tally;/#line 70\n&\n#line 2/|variable's line: the index has 70, the binary 1
s/tally/count/|symbol: the index has
s/^volatile int tally;/& char more[64] = {1};/|symbol: the index has more, the binary none
END
}

test_an_index_that_lacks_a_unit_fails_and_so_does_one_with_a_unit_too_many() {
    gcc -g -O2 -c "$MATRIX/ring.c" "$MATRIX/ring_main.c"
    gcc -Wl,--build-id=0x0123456789abcdef ring.o ring_main.o -o whole
    strip -g ring.o
    gcc -Wl,--build-id=0x0123456789abcdef ring.o ring_main.o -o part
    symdex convert whole part
    run 1 symdex verify part.symdex --against whole
    assert_contains "$out" 'number of frames: the index has 0, the binary 1'
    run 1 symdex verify whole.symdex --against part --show=2
    assert_matches "$out" 'the index has ring_(sum|fill), the binary none'
    assert_equal "$(wc -l <"$OUT")" 2
}

test_what_compilers_and_linkers_make_passes() {
    build_c gcc lto -flto -gdwarf-4 -gz
    assert_verifies lto
    build_cxx g++ comdat -O0
    assert_verifies comdat
    build_cxx g++ gold -ffunction-sections -fuse-ld=gold -Wl,--gc-sections,--icf=all
    assert_verifies gold
    build_cxx clang++-22 lld -ffunction-sections -fuse-ld=lld -Wl,--gc-sections,--icf=all
    assert_verifies lld
    gcc -g -O2 -c -ffunction-sections "$MATRIX/ring.c"
    assert_verifies ring.o
    gcc -g -O2 -c -falign-functions=64 "$MATRIX/ring.c" # padding after the function at 0
    assert_verifies ring.o
}

test_discarded_code_that_overlaps_live_code_passes() {
    gcc -g -O1 -ffunction-sections -Wl,--gc-sections "$TESTDATA/inputs/dead.c" -o dead
    assert_verifies dead
    clang-22 -g -O1 -ffunction-sections -fuse-ld=lld "$TESTDATA/inputs/dead.c" -o wrapped \
        -Wl,--gc-sections,-z,'dead-reloc-in-nonalloc=.debug_*=0xffffffffffffffff'
    assert_verifies wrapped
}

test_other_machines_and_windows_paths_pass() {
    local target
    for target in thumbv7-linux-gnueabi powerpc64-linux-gnu i386-linux-gnu; do
        clang-22 --target="$target" -g -O2 -nostdlib -static -fuse-ld=lld -Wl,-e,main \
            "$TESTDATA/inputs/chain.c" -o foreign
        assert_verifies foreign
    done
    clang-22 --target=aarch64-linux-android30 -g -O2 -fsanitize=hwaddress -fPIC -c "$TESTDATA/inputs/chain.c"
    ld.lld-22 -shared chain.o -o tagged
    assert_verifies tagged
    echo 'char even[1] = {1}, odd[2] = {2}; int get(int n) { return even[n] + odd[n]; }' >odd.c
    clang-22 --target=thumbv7-linux-gnueabi -g -c odd.c
    assert_verifies odd.o
    sed '1i #line 1 "D:\\\\sdk\\\\chain.c"' "$TESTDATA/inputs/chain.c" >windows.c
    clang-22 -g -O2 -fdebug-compilation-dir='C:\out' windows.c -o windows
    assert_verifies windows
    assert_contains "$(symdex dump index outer)" ' at D:\sdk\chain.c:9'
}

test_plt_stubs_are_counted_as_not_checked() {
    assert_verifies app
    assert_contains "$out" "(PLT stubs not checked: $(symdex symbols index '*@plt' | wc -l))"
}

test_debug_files_are_found_as_the_converter_finds_them() {
    cp app other
    dwz -m shared.debug app other
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    assert_verifies app
    rm shared.debug
    run 1 symdex verify index --against app
    assert_contains "$err" shared.debug
}

test_a_dwarf_5_supplement_is_read() {
    cp app other
    dwz --dwarf-5 -m shared.debug app other
    assert_verifies app
}

test_split_dwarf_passes_and_fails_once_libdw_cannot_find_it() {
    build_c gcc split -gsplit-dwarf
    assert_verifies split
    rm ./*.dwo
    run 1 symdex verify index --against split
    assert_matches "$err" 'libdw [0-9.]+ cannot read split.*\.dwo'
}

test_reduced_indexes_pass() {
    local detail
    build_cxx g++ app
    for detail in lines functions; do
        symdex convert --detail="$detail" app -o index
        run 0 symdex verify index --against app
    done
}

test_mapped_paths_pass_only_with_their_map() {
    assert_verifies app --prefix-map "$MATRIX=/src"
    run 1 symdex verify index --against app
    assert_contains "$out" 'the index has /src/ring'
}

test_zstd_is_checked_or_rejected_by_the_version_of_libdw() {
    run 0 symdex verify app.symdex --against app
    local version=${out#*libdw 0.}
    llvm-objcopy-22 --compress-debug-sections=zstd app
    if ((${version%% *} >= 189)); then
        assert_verifies app
    else
        run 1 symdex verify app.symdex --against app
        assert_matches "$err" 'zstd.*0\.189'
    fi
}

test_what_cannot_be_checked_never_passes() {
    build_c gcc other -O1
    run 1 symdex verify app.symdex --against other
    assert_contains "$err" 'was made from build'
    strip -g app
    run 1 symdex verify app.symdex --against app
    assert_contains "$err" DWARF
    run 1 symdex verify app.symdex --against missing
    run 2 symdex verify app.symdex app.symdex --against app
}

test_the_lines_of_code_that_gold_discarded_are_not_expected() {
    {
        echo 'volatile int total;'
        for i in {1..150}; do echo "void dead_$i(void) { total += $i; total *= 3; }"; done
        echo 'int main(void) { return total; }'
    } >gold.c
    local flag
    for flag in -g -g1; do
        gcc "$flag" -O2 -fuse-ld=gold -Wl,--gc-sections gold.c -o gold
        assert_verifies gold
    done
}

test_overlays_pass_and_are_counted() {
    echo '__attribute__((section(".first"))) int first(int x) { return x + 1; }
          __attribute__((section(".second"))) int second(int x) { return x * x * 7; }
          int start(int x) { return x; }' >overlay.c
    echo 'SECTIONS { .text 0x1000 : { *(.text) }
          OVERLAY 0x8000 : { .first { *(.first) } .second { *(.second) } } .eh_frame : {} }' >script
    gcc -g -c -fno-asynchronous-unwind-tables overlay.c
    ld -T script -e start overlay.o -o overlay
    assert_verifies overlay
    assert_contains "$out" 'overlays whose lines are not checked'
}

test_a_dwp_option_is_never_ignored() {
    run 2 symdex verify app.symdex --dwp missing.dwp
    run 1 symdex verify app.symdex --against app --dwp missing.dwp
    assert_contains "$err" 'cannot open missing.dwp'
    touch other.dwp
    run 1 symdex verify app.symdex --against app --dwp other.dwp
    assert_matches "$err" 'other.dwp is a DWARF package, which libdw|link other.dwp there'
}

run_tests "$@"
