#!/bin/bash
# What linkers and optimisers do to code: discard it, split it, fold it, and put it at 0.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

GC_SECTIONS_FLAGS=(-g -O1 -ffunction-sections '-Wl,--gc-sections')

test_discarded_code_never_covers_live_code() {
    local dead='-fuse-ld=lld -Wl,-z,dead-reloc-in-nonalloc=.debug_*'
    set -f
    for flags in gcc 'gcc -gdwarf-4' 'gcc -fuse-ld=gold' 'gcc -gdwarf-4 -fuse-ld=gold' \
        'clang-22 -fuse-ld=lld' "clang-22 $dead=0xffffffffffffffff" \
        "clang-22 -gdwarf-4 $dead=0xfffffffffffffffe" "clang-22 -gdwarf-4 $dead=1"; do
        echo "$flags"
        $flags "${GC_SECTIONS_FLAGS[@]}" "$INPUTS/dead.c" -o app
        assert_converts app
        assert_frames app "$(get_symbol_address app live 2)" 'live dead.c:10'
        assert_frames app "$(get_symbol_address app _start)" _start
        assert_frames app 0x10 '\?\?'
    done
}

test_the_later_functions_of_a_discarded_section_never_cover_live_code() {
    {
        echo 'volatile int tally;'
        printf 'void dead_%d(void) { tally++; }\n' {1..600}
        echo '__attribute__((section(".text.kept"))) int kept(void) { return tally; }'
    } >unused.c
    echo 'int kept(void); int main(void) { return kept(); }' >main.c
    for flags in 'gcc -fuse-ld=gold' 'gcc -gdwarf-4 -fuse-ld=gold' 'gcc -gsplit-dwarf -fuse-ld=gold' \
        'clang-22 -gsplit-dwarf' 'clang-22 -gsplit-dwarf -fuse-ld=lld'; do
        $flags -g -O1 -c unused.c main.c
        $flags -Wl,--gc-sections unused.o main.o -o app
        assert_converts app
        list_code_addresses app | xargs printf '%x\n' | "$COMPAT/addr2line" -fe app >names.txt
        assert_equal "$flags: $(sed -n '/^dead_/p' names.txt | sort -u | xargs)" "$flags: "
        assert grep -qx kept names.txt
    done
}

test_tombstones_are_detected_at_the_address_size() {
    for tombstone in 0xffffffff 0xfffffffe; do
        cross_compile i386-linux-gnu "${GC_SECTIONS_FLAGS[@]}" -static -Wl,-e,main,-Ttext=0x100,--image-base=0 \
            -Wl,-z,dead-reloc-in-nonalloc=".debug_*=$tombstone" "$INPUTS/dead.c" -o app
        assert_converts app
        assert_frames app "$(get_symbol_address app main)" 'main dead.c:12'
        for address in 0x10 0xffffffff 0x100000010; do assert_frames app $address '\?\?'; done
    done
}

test_live_code_at_0_is_kept_beside_discarded_code() {
    for version in 4 5; do
        cross_compile armv7a-none-eabi "${GC_SECTIONS_FLAGS[@]}" -gdwarf-$version -Wl,-e,main,-Ttext=0,--image-base=0 \
            "$INPUTS/dead.c" -o app
        assert_equal "$(get_symbol_address app live)" 0x0
        for address in 0 8; do assert_frames app $address 'live dead.c:10'; done
        assert_frames app "$(get_symbol_address app main)" 'main dead.c:12'
    done
}

test_discarded_code_is_not_mistaken_for_what_is_at_0_by_its_size() {
    cat >twins.c <<'END'
volatile int tally;
__attribute__((noinline)) int live(int n) { return tally + n; }
int dead(int n) { return tally - n; }
int main(int count, char **words) { return live(count); }
END
    local link=(armv7a-none-eabi "${GC_SECTIONS_FLAGS[@]}" '-Wl,-e,main,-Ttext=0,--image-base=0')
    cross_compile "${link[@]}" twins.c -o app
    assert_equal "$(get_symbol_address app live)" 0x0
    assert_frames app 4 'live twins.c:2'

    printf '.section .text.vectors,"axR"\nvectors: .space %d\n.size vectors, . - vectors\n' \
        "$(get_symbol_address app main)" >vectors.s
    cross_compile "${link[@]}" -g0 -c vectors.s
    cross_compile "${link[@]}" vectors.o twins.c -o app
    assert_equal "$(get_symbol_address app vectors)" 0x0
    assert_frames app 4 vectors
}

test_a_partial_debug_aranges_hides_nothing() {
    gcc -g -O2 -c "$INPUTS/apple.c"
    clang-22 -g -O2 -c "$INPUTS/chain.c"
    gcc apple.o chain.o -o app
    assert_frames app "$(get_symbol_address app outer)" "$CHAIN"
}

test_a_cold_part_has_its_own_symbol_and_its_inline_frames() {
    gcc -g -O2 "$INPUTS/cold.c" -o app
    assert_converts_like_llvm app
    address=$(find_instruction app '[$]0x4321,')
    assert_frames app "$address" 'check cold.c:5 < work.cold cold.c:10'
    assert_equal "$("$COMPAT/addr2line" -fie app "$address" | sed -n 3p)" work
}

test_basic_block_sections_are_read() {
    for version in 4 5; do
        clang-22 -gdwarf-$version -O2 -fbasic-block-sections=all -funique-basic-block-section-names \
            -fuse-ld=lld -Wl,--shuffle-sections='.text.*=7' "$INPUTS"/matrix/*.c -o app
        assert_converts_like_llvm app
    done
}

test_folded_functions_give_one_consistent_result_and_keep_their_aliases() {
    for flags in 'clang-22 -fuse-ld=lld' 'gcc -fuse-ld=gold'; do
        for order in 'apple pear' 'pear apple'; do
            $flags -g -O1 -ffunction-sections -Wl,--icf=all "$INPUTS/${order% *}.c" \
                "$INPUTS/${order#* }.c" "$INPUTS/fruit.c" -o app
            address=$(get_symbol_address app apple)
            assert_equal "$address" "$(get_symbol_address app pear)"
            assert_frames app "$address" 'apple_core apple.c:1 < apple apple.c:2|pear_core pear.c:4 < pear pear.c:5'
            run 0 symdex lookup --aliases app "$address"
            assert_matches "$out" 'apple[^_.]|apple$'
            assert_matches "$out" 'pear[^_.]|pear$'
        done
    done
}

test_folded_functions_are_not_mistaken_for_variants_of_a_constructor() {
    cat >adc.c <<'END'
int ADC1(int n) { return n * 77; }
int ADC2(int n) { return n * 77; }
END
    sed -e '1s/^/namespace chip { /' -e '$a} using namespace chip;' adc.c >adc.cc
    echo 'int main(void) { return ADC1(1) + ADC2(2); }' | tee -a adc.c >>adc.cc
    for source in adc.c adc.cc; do
        clang-22 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all $source -o app
        address=$(llvm-nm-22 app | awk '/ADC/ { print "0x" $1 }' | uniq)
        assert_frames app "$address" "[^ ]*ADC1[^ ]* $source:1|[^ ]*ADC2[^ ]* $source:2"
    done
}

test_folded_functions_without_linkage_names_are_distinguished() {
    for fruit in apple pear; do
        echo "[[gnu::noinline]] static int $fruit(int n) { return n * 77; }" \
            "int pick_$fruit(int n) { return $fruit(n) + '${fruit:0:1}'; }" >$fruit.cc
    done
    echo 'int pick_apple(int), pick_pear(int); int main() { return pick_apple(1) + pick_pear(2); }' >main.cc
    g++ -g -O1 -ffunction-sections -fuse-ld=lld -Wl,--icf=all apple.cc pear.cc main.cc -o app
    address=$(get_symbol_address app _ZL5applei)
    assert_frames app "$address" '_ZL5applei apple.cc:1|_ZL4peari pear.cc:1'
}

test_copies_of_a_template_are_not_mistaken_for_folded_functions() {
    echo 'template <typename... T> int count(T...) { return sizeof...(T); }' >count.hh
    echo 'int other() { return count(1); }' >other.cc
    echo 'int main() { return count(1); }' >main.cc
    g++ -g -fabi-compat-version=2 -include count.hh main.cc other.cc -o app
    assert_equal "$(get_symbol_address app _Z5countIIiEEiDpT_)" "$(get_symbol_address app _Z5countIJiEEiDpT_)"
    assert_converts_like_llvm app
}

test_copies_of_an_inherited_constructor_are_not_mistaken_for_folded_functions() {
    echo 'struct B { int v; B(int x) : v(x) {} }; struct D : B { using B::B; };' >types.hh
    echo 'int other() { return D(1).v; }' >other.cc
    echo 'int main() { return D(0).v; }' >main.cc
    g++ -g -include types.hh main.cc other.cc -o app
    assert_equal "$(get_symbol_address app _ZN1DCI11BEi)" "$(get_symbol_address app _ZN1DCI21BEi)"
    assert_converts_like_llvm app
}

test_a_function_in_a_section_of_data_keeps_its_dwarf() {
    printf '%s\n' '__attribute__((section("ram")))' 'int in_ram(void) { return 7; }' \
        'int main(void) { return 0; }' >ram.c
    clang-22 -g -O1 ram.c -o app
    objcopy --set-section-flags ram=alloc,load,contents,data app
    assert_frames app "$(get_symbol_address app in_ram)" 'in_ram ram.c:2'
}

test_relocations_that_a_linked_file_keeps_are_not_applied_again() {
    cross_compile i386-linux-gnu -g -O2 -static -Wl,-e,main,--emit-relocs "$INPUTS/chain.c" -o app
    get_section_field app .rel.debug_info Size
    assert_converts_like_llvm app
}

test_code_near_the_top_of_the_address_space_is_read() {
    cross_compile x86_64-linux-gnu -g -O2 -fno-pic -mcmodel=kernel -static \
        -Wl,-e,main,--image-base=0xffffffff81000000 "$INPUTS/chain.c" -o app
    assert_frames app "$(get_symbol_address app outer)" "$CHAIN"
}

run_tests "$@"
