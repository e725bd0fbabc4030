#!/bin/bash
# The dialects against their originals, byte for byte: each option alone, then seeded combinations.
# The requests avoid the differences in docs/clients.md, which dialects.sh tests.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_dialects.sh"

: "${SEED:=1}" "${COMBINATIONS:=40}"

# shellcheck disable=SC2034 # sweep takes it by name
LLVM_OPTIONS=(
    -a --addresses --print-address --adjust-vma=3 '--adjust-vma 0x10' -s --basenames --relativenames
    --cache-size=0 --color --color=never -C --demangle --no-demangle -demangle=true -demangle=false
    --debug-file-directory=. '--debug-file-directory absent' --debuginfod --no-debuginfod
    --default-arch=arm64 --dia --disable-gsym --gsym-file-directory=. --dsym-hint=absent.dSYM
    --dwp=absent.dwp --fallback-debug-path=. -f --functions -f=none -f=short --functions=none
    --functions=short --functions=linkage -i --inlines --inlining --inlining=true --inlining=false
    --no-inlines --untag-addresses --no-untag-addresses --output-style=LLVM --output-style=GNU
    --output-style=JSON '--output-style JSON' -p --pretty-print --print-source-context-lines=1
    --print-source-context-lines=4 '--print-source-context-lines 10' --relative-address
    --skip-line-zero --verbose -apf -Cif=short
    '--output-style=JSON --print-source-context-lines=3'
)
# shellcheck disable=SC2034 # sweep takes it by name
GNU_OPTIONS=(
    -a --addresses -f --functions -C --demangle --demangle=auto --demangle=gnu-v3 --demangle=rust
    -i --inlines -p --pretty-print -s --basenames -r -R --recurse-limit --no-recurse-limit
    '-b elf64-x86-64' --target=elf64-x86-64 -afi -Cfp --func
)

# list_function_addresses FILE: every third byte of each function that has a size, short of its ends.
list_function_addresses() {
    local start size offset
    llvm-nm-22 -S --defined-only "$1" | awk 'NF == 4 && $3 ~ /[Tt]/ { print $1, $2 }' | uniq |
        while read -r start size; do
            for ((offset = 0; offset < 0x$size; offset += 3)); do
                printf '0x%x\n' $((0x$start + offset))
            done
        done
}

setup_file() {
    build_shapes clang.so clang++-22 -fdebug-info-for-profiling -fno-unroll-loops -falign-functions=1
    build_shapes gcc.so g++ -gdwarf-4 -falign-functions=1
    symdex convert clang.so gcc.so
}

# compare_outputs ORIGINAL OURS OPTION...: on the file `requests`, and through normalize_output, which a test may redefine.
compare_outputs() {
    local expected=0
    "$1" "${@:3}" <requests >expected 2>/dev/null || expected=$?
    run "$expected" "$COMPAT/$2" "${@:3}" <requests
    [[ $expected != 0 || -s expected ]] || fail "$1 ${*:3} printed nothing"
    cmp -s <(normalize_output <"$OUT") <(normalize_output <expected) ||
        fail "$2 ${*:3}" "$(diff <(normalize_output <expected) <(normalize_output <"$OUT") | sed 12q || true)"
}

normalize_output() { cat; }

# compare_option_sets ORIGINAL OURS LIST OPTION...: adds each option of the list, then combinations of them.
# shellcheck disable=SC2086 # an entry can be two words
compare_option_sets() {
    local -n list=$3
    local option round count
    for option in '' "${list[@]}"; do
        compare_outputs "$1" "$2" "${@:4}" $option
    done
    RANDOM=$SEED
    for ((round = 0; round < COMBINATIONS; round++)); do
        option=
        for ((count = 2 + RANDOM % 7; count > 0; count--)); do
            option+=" ${list[RANDOM % ${#list[@]}]}"
        done
        compare_outputs "$1" "$2" "${@:4}" $option
    done
}

write_llvm_requests() {
    list_function_addresses "$1" | tail -n +7 # so that --adjust-vma stays within them
    printf '%s\n' 0x20 "CODE $(get_leaf_address "$1")" "$(get_leaf_address "$1") and more" \
        "DATA $(get_symbol_address "$1" table 20)" "DATA 0x20" 'FRAME 0x20' "$(get_symbol_address "$1" _fini 0)" \
        check check+5 check+0x10 check+9999 _ZN6shapes4workEi+33 absent absent+1 +3 check+x \
        '' 12zz 0x 0x10000000000000000 'FILE:other 0x20' 077 0b11 33
}

test_llvm_symbolizer_prints_the_same_with_every_option() {
    write_llvm_requests clang.so >requests
    compare_option_sets llvm-symbolizer-22 llvm-symbolizer LLVM_OPTIONS --obj=clang.so
}

test_llvm_addr2line_prints_the_same_with_every_option() {
    write_llvm_requests gcc.so >requests
    compare_option_sets llvm-addr2line-22 llvm-addr2line LLVM_OPTIONS -e gcc.so
}

test_requests_that_name_their_module_get_the_same() {
    local address style
    address=$(get_leaf_address clang.so)
    cp clang.so 'with space.so'
    printf '%s\n' "clang.so $address" "CODE gcc.so $(get_leaf_address gcc.so)" "FILE:clang.so $address" \
        "CODE \"with space.so\" $address" "'with space.so' check" "\"clang.so:x86_64\" $address" \
        "DATA \"clang.so\" $(get_symbol_address clang.so table)" "clang.so $((address))" 'absent 0x1' 'absent 0x2' \
        'DATA absent 0x1' 'FRAME absent 0x1' 'absent check' clang.so '"open 0x1' CODE 'FILE:' \
        'FILE:FILE:clang.so 0x1' 'BUILDID:xyz 0x1' 'clang.so 1z' "clang.so $address"$'\r' >requests
    for style in LLVM GNU JSON; do
        compare_outputs llvm-symbolizer-22 llvm-symbolizer -a --output-style="$style"
        compare_outputs llvm-symbolizer-22 llvm-symbolizer -p --no-inlines --output-style="$style"
    done
}

test_a_build_id_names_the_same_module() {
    local id
    id=$(readelf -n clang.so | awk '/Build ID/ { print $3 }')
    mkdir -p "debug/.build-id/${id:0:2}"
    cp clang.so "debug/.build-id/${id:0:2}/${id:2}.debug"
    get_leaf_address clang.so >requests
    compare_outputs llvm-symbolizer-22 llvm-symbolizer --debug-file-directory=debug --build-id="$id" --output-style=JSON
    assert_contains "$out" shapes::leaf
    echo "CODE BUILDID:$id $(get_leaf_address clang.so)" >requests
    compare_outputs llvm-symbolizer-22 llvm-symbolizer --debug-file-directory=debug --output-style=JSON
    assert_contains "$out" shapes::leaf
}

test_arguments_files_and_variables_give_the_same() {
    local address form
    address=$(get_leaf_address clang.so)
    touch requests
    echo "-e 'clang.so' -p" >options
    for form in '-e clang.so' -eclang.so -e=clang.so '--exe clang.so' --exe=clang.so '--obj clang.so' \
        '-afe clang.so' -ae=clang.so @options '-e clang.so --output-style=JSON' \
        '-e clang.so -p --output-style=JSON' '-e absent' '-e absent --output-style=JSON' \
        '-e src/shapes.cc' '-e clang.so --absent' '-e clang.so --build-id=ab' \
        '-e clang.so --adjust-vma=x'; do
        # shellcheck disable=SC2086 # several words
        compare_outputs llvm-symbolizer-22 llvm-symbolizer $form "$address" check absent "DATA $address"
    done
    export LLVM_SYMBOLIZER_OPTS='--no-inlines -a --output-style=GNU' LLVM_ADDR2LINE_OPTS='-Cf -e clang.so'
    compare_outputs llvm-symbolizer-22 llvm-symbolizer -i -e clang.so "$address"
    compare_outputs llvm-addr2line-22 llvm-addr2line "$address"
}

# binutils repeats the innermost discriminator on each caller, prints the empty file name that ld
# gives its own symbols, and calls a C++ function without a linkage name by any of its aliases.
ignore_known_differences() {
    normalize_output() { sed -E 's/ \(discriminator [0-9]*\)//; s/(^| ):\?$/\1??:?/; s/\<plus\>/add/'; }
}

test_addr2line_prints_the_same_with_every_option() {
    ignore_known_differences
    { list_function_addresses gcc.so && printf '%s\n' 1 "$(get_symbol_address gcc.so _fini)" "$(get_symbol_address gcc.so register_tm_clones 4)" \
        ffffffffffffffff 0x10000000000000000 , '' zzz 0X20 12zz "  $(get_leaf_address gcc.so)  x" \
        _fini check+5 'check + 0x10' _ZN6shapes4workEi+33; } >requests
    compare_option_sets addr2line addr2line GNU_OPTIONS -e gcc.so
}

test_addr2line_prints_the_same_discriminators_and_line_zero() {
    build_shapes four.so clang++-22 -gdwarf-4 -fdebug-info-for-profiling
    normalize_output() { sed 's/ plus / add /'; }
    list_function_addresses four.so >requests
    compare_outputs addr2line addr2line -afpe four.so
    assert_matches "$out" 'discriminator.*shapes.cc:\?'
}

test_addr2line_reads_sections_and_narrow_addresses_the_same() {
    ignore_known_differences
    g++ -m32 -gdwarf-4 -O2 -ffunction-sections -c src/shapes.cc -o narrow.o
    printf '%s\n' 0 5 1a 100000005 400 >requests
    compare_outputs addr2line addr2line -afi -j .text.check -e narrow.o
    assert_contains "$out" $'0x0000001a\n'
    compare_outputs addr2line addr2line -afpi --section=.text._ZN6shapes4workEi --exe=narrow.o
    compare_outputs addr2line addr2line -j .absent -e narrow.o
    printf '%x\n' $(($(get_symbol_address gcc.so check) - 0x$(readelf -SW gcc.so | sed -n 's/.* \.text *PROGBITS *\([0-9a-f]*\).*/\1/p'))) >requests
    compare_outputs addr2line addr2line -afj .text -e gcc.so
    assert_contains "$out" check
}

test_addr2line_takes_its_arguments_the_same() {
    get_leaf_address gcc.so >requests
    compare_outputs addr2line addr2line
    cp gcc.so a.out
    echo '-f -s' >options
    compare_outputs addr2line addr2line @options "$(get_symbol_address gcc.so check)" -a 1 'shapes::work(int)+4'
    compare_outputs addr2line addr2line -a _ZN6shapes4workEi+-0x1000
    compare_outputs addr2line addr2line --absent
    compare_outputs addr2line addr2line --demangle=absent
    compare_outputs addr2line addr2line -e src/shapes.cc
}

test_modern_cxx_names_are_demangled_as_by_llvm() {
    clang++-22 -std=c++23 -g "$TESTDATA/clients/modern.cc" -o modern
    list_function_addresses modern >requests
    compare_outputs llvm-symbolizer-22 llvm-symbolizer --obj=modern
    compare_outputs llvm-addr2line-22 llvm-addr2line -Cfe modern
    run 0 symdex lookup modern <requests
    assert_lacks "$out" _Z
    assert_contains "$out" 'int clamp_to<9>(int)'
    assert_contains "$out" 'unbox(Box<Box<int> >)'
}

run_tests "$@"
