#!/bin/bash
# Name, lines and inline chain come from one live function: the rule in convert/model/liveness.h.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

# generate_units SEED: writes unit0.c to unit2.c. Function fN is on a line of its own, has one of a
# few bodies so that some fold, and is called only if N is in called.txt.
generate_units() {
    local unit index body called=()
    RANDOM=$1
    for unit in 0 1 2; do
        {
            echo 'extern volatile int total;'
            echo "static inline __attribute__((always_inline)) void leaf$unit(int n) { total += n; }"
            for ((index = unit * 12; index < unit * 12 + 12; index++)); do
                body="total = n * $((RANDOM % 5 + 3));"
                ((RANDOM % 2)) || body+=" leaf$unit(n);"
                ((RANDOM % 3)) || body+=" while (total) total--;"
                echo "__attribute__((noinline)) void f$index(int n) { $body }"
                ((RANDOM % 2)) || called+=("f$index")
            done
        } >unit$unit.c
    done
    printf '%s\n' "${called[@]}" >called.txt
    {
        echo 'volatile int total;'
        printf 'void %s(int);\n' "${called[@]}"
        echo "void _start(void) { $(printf '%s(1); ' "${called[@]}") }"
    } >start.c
}

# describe_functions FILE: "fN+OFFSET NAME FRAMES" for each byte of each called function.
describe_functions() {
    local address size name offset
    llvm-nm-22 -S "$1" | awk 'NR == FNR { called[$1]; next } $4 in called { print $1, $2, $4 }' called.txt - |
        while read -r address size name; do
            for ((offset = 0; offset < 0x$size; offset++)); do
                printf '%s+%d %x\n' "$name" $offset $((0x$address + offset))
            done
        done >requests.txt
    cut -d' ' -f2 requests.txt | symdex lookup --json "$1" |
        jq -r '.Symbol[-1].FunctionName + " " + ([.Symbol[] | "\(.FunctionName)@\(.FileName):\(.Line):\(.Column)"] | join("<"))' |
        paste -d' ' <(cut -d' ' -f1 requests.txt) -
}

# link_units LINKER BASE [OPTION...]: makes `app`, with its code at BASE.
link_units() {
    echo "SECTIONS { . = $2; .text : { *(.text*) } . = 0x900000; .bss : { *(.bss*) } }" >app.ld
    "$1" -static -e _start -T app.ld "${@:3}" unit{0,1,2}.o start.o -o app
    assert_converts app --force
}

# Each result equals the reference's for the function that it names, which without ICF is the
# requested one. With -g1 a folded function may have a name alone.
assert_results_match_reference() {
    describe_functions app >actual.txt
    assert test "$(wc -l <actual.txt)" -gt 50
    awk -v folded="$1" '
        NR == FNR { expected[$1] = $3; next }
        { key = $1; if (folded) sub(/^[^+]*/, $2, key) }
        $3 != expected[key] && !(folded == "g1" && $3 == $2 "@:0:0") { print $0, "expected", expected[key] }
    ' reference.txt actual.txt >differences.txt
    assert_equal "$(head -n 3 differences.txt)" ''
}

test_seeded_random_links_give_each_live_function_the_same_results() {
    local seed=0 compiler linker base folding
    for compiler in 'gcc -g -fno-ipa-icf' 'clang-22 -g' 'clang-22 -gdwarf-4 -g1'; do
        generate_units $((++seed))
        $compiler -O1 -fno-pic -fno-asynchronous-unwind-tables -ffunction-sections -c unit?.c start.c
        link_units ld.bfd 0x400000
        mv called.txt live.txt && printf 'f%d\n' {0..35} >called.txt
        describe_functions app >reference.txt
        mv live.txt called.txt
        folding=full && [[ $compiler != *-g1 ]] || folding=g1
        for linker in ld.bfd ld.gold ld.lld-22; do
            for base in 0 0x7000; do
                echo "$compiler, $linker at $base"
                link_units $linker $base --gc-sections
                assert_results_match_reference ''
                [[ $linker != ld.bfd ]] || continue
                link_units $linker $base --icf=all "$( ((base)) && echo --no-gc-sections || echo --gc-sections)"
                assert_results_match_reference $folding
            done
        done
    done
}

test_discarded_functions_between_a_units_live_ranges_name_nothing() {
    {
        echo 'volatile int total;'
        echo 'static inline __attribute__((always_inline)) void dead_leaf(void) { total++; }'
        echo '__attribute__((section(".text.startup"))) int early(void) { return total; }'
        printf 'void dead_%d(void) { dead_leaf(); }\n' {1..600}
        echo '__attribute__((section(".text.late"))) int late(void) { return total; }'
    } >unit.c
    echo 'int early(void), late(void); int main(void) { return early() + late(); }' >main.c
    gcc -g -O1 -fuse-ld=gold -Wl,--gc-sections unit.c main.c -o app
    list_code_addresses app | xargs printf '%x\n' | "$COMPAT/addr2line" -fie app >names.txt
    refute grep dead_ names.txt
    assert_frames app "$(get_symbol_address app late)" 'late unit.c:604'
}

test_renamed_symbols_keep_the_lines_of_firmware_at_0() {
    generate_units 3
    clang-22 -g -O1 -ffunction-sections -c unit{0,1,2}.c start.c
    link_units ld.lld-22 0 --gc-sections
    list_code_addresses app >addresses.txt
    local renaming
    symdex lookup --json app <addresses.txt | jq -c '[.Symbol[].Line]' >expected.txt
    for renaming in --prefix-symbols=boot_ "--redefine-sym=$(sed -n 2p called.txt)=renamed"; do
        llvm-objcopy-22 "$renaming" app renamed
        assert_converts renamed --force
        symdex lookup --json renamed <addresses.txt | jq -c '[.Symbol[].Line]' >actual.txt
        assert_same_files actual.txt expected.txt
    done
}

test_risc_v_firmware_at_0_has_the_lines_of_any_other_base() {
    for base in 0 0x8000000; do
        cross_compile riscv32-unknown-elf -g -O2 -ffunction-sections -Wl,--gc-sections,-e,main,--image-base=0 \
            -Wl,-Ttext=$base "$INPUTS/dead.c" -o app
        symdex lookup app live+{0,2,4,6,8} | cut -d' ' -f2- >$base.txt
    done
    assert_same_files 0.txt 0x8000000.txt
    assert grep -q dead.c:10 0.txt
}

test_folded_functions_without_dies_never_pair_a_name_with_another_functions_lines() {
    local name
    for name in alpha beta; do
        echo "__attribute__((noinline)) int $name(int n) { return n * 7 + 3; }" >$name.c
    done
    echo 'int alpha(int), beta(int); int main(int n, char **v) { return beta(n) + alpha(n); }' >main.c
    local link=(clang-22 -g1 -O2 -ffunction-sections -fuse-ld=lld '-Wl,--icf=all' -o app)
    "${link[@]}" alpha.c beta.c main.c
    assert_frames app "$(get_symbol_address app alpha)" 'alpha alpha.c:1'
    "${link[@]}" -fvisibility=hidden main.c alpha.c beta.c
    assert_frames app "$(get_symbol_address app alpha)" 'alpha alpha.c:1|beta beta.c:1'
    # main.c has put the symbols in the order of its calls, so the lines cannot be attributed to a function.
    "${link[@]}" main.c alpha.c beta.c
    assert_frames app "$(get_symbol_address app alpha)" 'alpha|beta'
}

test_a_symbol_or_section_chooses_among_overlays() {
    cat >banks.c <<'END'
volatile int total;
static inline __attribute__((always_inline)) void store(int n) { total = n; }
__attribute__((noinline, section(".bank_a"))) void run_a(int n) { store(n + 1); }
__attribute__((noinline, section(".bank_b"))) void run_b(int n) { store(n + 2); }
__attribute__((noinline, section(".bank_c"))) void run_c(int n) { total = n * n; total = 3; }
int main(void) { run_a(1); run_b(2); run_c(3); }
END
    echo 'SECTIONS { .text 0x1000 : { *(.text*) }
        OVERLAY 0x8000 : AT(0x20000) { .bank_a { *(.bank_a) } .bank_b { *(.bank_b) } .bank_c { *(.bank_c) } }
        .bss 0x30000 : { *(.bss*) } }' >banks.ld
    for compiler in gcc 'clang-22 -fuse-ld=lld'; do
        $compiler -g -O1 -fno-asynchronous-unwind-tables -nostdlib -static -Wl,-e,main -T banks.ld banks.c -o app
        assert_converts app --force
        assert_frames app 0x8003 'store banks.c:2 < run_a banks.c:3'
        for request in run_b+3 .bank_b+3; do assert_frames app $request 'store banks.c:2 < run_b banks.c:4'; done
        assert_frames app run_c+3 'run_c banks.c:5'
    done
}

run_tests "$@"
