#!/bin/bash
# Indexes of format version 1, with their results. Every release must read them as they are: add files
# to testdata/golden/, and never change one.
#
# area is the example in SPEC.md. The others are of one program, built by clang 22 at -O2 for x86-64
# Linux and for arm64 macOS: inputs/matrix/stack*.cc, inputs/variables.cc and 80 small generated
# functions. Their full results were checked against llvm-symbolizer 22.
. "$(dirname "$0")/lib.sh"

# print_results INDEX OPTIONS ADDRESS...: a line for each, with every field of its frames or its variable.
print_results() {
    # shellcheck disable=SC2086 # the options are split into words on purpose
    symdex llvm-symbolizer --no-demangle --output-style=JSON $2 --obj="$1" "${@:3}" |
        jq -c '.[] | [.Address, (.Symbol[]? | [.FunctionName, .FileName, .Line, .Column, .Discriminator,
            .StartAddress, .StartFileName, .StartLine, (.Approximate // empty)]),
            (.Data // empty | [.Name, .Start, .Size])]'
}

# assert_recorded_results NAME: a .answers file has a line of options before each run of them.
assert_recorded_results() {
    local index=$TESTDATA/golden/$1.symdex line options='' requests=()
    run 0 symdex verify "$index"
    while IFS= read -r line; do
        if [[ $line == '["'* ]]; then
            line=${line#'["'}
            requests+=("${options%%-*}${line%%'"'*}")
            continue
        fi
        ((${#requests[@]} == 0)) || print_results "$index" "-${options#*-}" "${requests[@]}"
        echo "$line"
        options=$line requests=()
    done <"${index%.symdex}.answers" >actual
    assert_same_files actual "${index%.symdex}.answers"
}

test_the_example_of_the_specification_gives_its_recorded_results() { assert_recorded_results area; }
test_a_full_elf_index_gives_its_recorded_results() { assert_recorded_results elf-full; }
test_an_elf_index_of_lines_gives_its_recorded_results() { assert_recorded_results elf-lines; }
test_an_elf_index_of_functions_gives_its_recorded_results() { assert_recorded_results elf-functions; }
test_a_full_mach_o_index_gives_its_recorded_results() { assert_recorded_results macho-full; }
test_a_mach_o_index_of_lines_gives_its_recorded_results() { assert_recorded_results macho-lines; }
test_a_mach_o_index_of_functions_gives_its_recorded_results() { assert_recorded_results macho-functions; }

test_a_golden_index_keeps_its_identity() {
    run 0 symdex info "$TESTDATA/golden/area.symdex"
    assert_matches "$out" 'version 1.*ELF, x86_64.*build ID +12345678'
    run 0 symdex info "$TESTDATA/golden/macho-lines.symdex"
    assert_matches "$out" 'Mach-O, arm64.*detail +lines'
}

run_tests "$@"
