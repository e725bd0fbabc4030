#!/bin/bash
# What compilers and assemblers write: each version of DWARF, each kind of target, other languages.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

test_dwarf_2_and_3_are_read() {
    for flags in 'gcc -gdwarf-2' 'gcc -gdwarf-2 -gstrict-dwarf' 'gcc -gdwarf-3' 'clang-22 -gdwarf-2' \
        'clang-22 -gdwarf-3'; do
        $flags -O2 "$INPUTS"/matrix/*.c -o app
        assert_converts_like_llvm app
    done
}

test_dwarf64_is_read() {
    for flags in {gcc,clang-22}\ -gdwarf-{4,5}; do
        $flags -gdwarf64 -O2 "$INPUTS"/matrix/*.c -o app
        assert_converts_like_llvm app
    done
}

test_32_and_64_bit_files_are_read_in_either_byte_order() {
    for target in i386-linux-gnu x86_64-linux-gnux32 armv7a-none-eabi armebv7r-none-eabi \
        aarch64-linux-gnu aarch64_be-linux-gnu mips-linux-gnu mips64el-linux-gnuabi64 \
        powerpc-linux-gnu powerpc64le-linux-gnu riscv32-none-elf s390x-linux-gnu; do
        for version in 4 5; do
            cross_compile $target -O2 -gdwarf-$version -ffunction-sections -static \
                -Wl,-e,main,--unresolved-symbols=ignore-all "$INPUTS"/matrix/*.c -o $target-$version
            assert_converts_like_llvm $target-$version
        done
    done
}

test_line_tables_only_still_give_inline_frames() {
    for flags in 'gcc -g1' 'clang-22 -gline-tables-only'; do
        $flags -O2 "$INPUTS/chain.c" -o app
        assert_converts_like_llvm app
        assert_frames app "$(get_symbol_address app outer)" "$CHAIN"
    done
}

test_origins_in_other_units_are_followed() {
    for flags in 'gcc -flto' 'clang-22 -flto=thin -fuse-ld=lld' \
        'clang-22 -flto -fuse-ld=lld -gdwarf-2'; do
        $flags -g -O2 "$INPUTS"/matrix/*.c -o app
        assert_converts_like_llvm app
        assert grep -q '"FunctionName":"ring_sum".*"FunctionName":"main"' symdex.json
    done
}

test_type_units_are_skipped() {
    for flags in {g++,clang++-22}\ -gdwarf-{4,5}; do
        $flags -O2 -fdebug-types-section "$INPUTS"/matrix/*.cc -o app
        assert_converts_like_llvm app
    done
}

test_a_nested_function_is_not_an_inline_frame() {
    gcc -g -O1 "$INPUTS/nested.c" -o app
    assert_frames app "$(find_instruction app '[$]0x1234,|0x1234[(]')" 'inner(\.0)? nested.c:4'
}

test_assembly_has_lines_without_functions() {
    for compiler in gcc clang-22; do
        $compiler -g "$INPUTS/chain.c" "$INPUTS/labels.S" -o app
        assert_converts app
        assert_frames app "$(get_symbol_address app no_size 1)" 'no_size labels.S:6'
        assert_frames app "$(get_symbol_address app no_type 1)" 'no_type labels.S:10'
        assert_frames app "$(get_symbol_address app inner_label)" '(sized|inner_label) labels.S:16'
    done
}

test_go_programs_are_read() {
    GOFLAGS='' go build -o app "$INPUTS/chain.go"
    assert_converts_like_llvm app app 97
    assert_frames app "$(find_instruction app 'add.*main.tally' main.outer)" \
        'main.leaf chain.go:6 < main.mid chain.go:10 < main.outer chain.go:16'
}

test_optimised_rust_programs_are_read() {
    for flags in '' '-C lto=fat' '-C codegen-units=4 -C lto=thin'; do
        rustc -g -O $flags "$INPUTS/words.rs" -o app
        assert_converts app
        assert_frames app "$(find_instruction app 'mov.*[$]0x1234,')" \
            '.*write_volatile.* < .*weigh.* words.rs:6 < .*tally.* words.rs:14'
        # The standard library's discarded functions lie at 0, where LLVM mistakes them for live code.
        list_code_addresses app 61 | awk '$1 > 65536' >addresses.txt
        assert_matches_llvm app addresses.txt
    done
}

test_variables_agree_with_llvm() {
    for flags in {g++,clang++-22}\ -gdwarf-4 'clang++-22 -gdwarf-5'; do
        $flags -O1 "$INPUTS/variables.cc" -o app
        llvm-nm-22 -S app |
            awk '$2 !~ /^0+$/ && $3 ~ /[BbDdRr]/ && $4 !~ /per_thread/ { print "DATA 0x" $1 }' >requests
        "$COMPAT/llvm-symbolizer" --obj=app <requests >results
        assert_same_files results <(llvm-symbolizer-22 --obj=app <requests)
        assert_contains "$(<results)" variables.cc:2
    done
}

# lookup_path FILE SYMBOL
lookup_path() {
    symdex lookup --json "$1" "$(get_symbol_address "$1" "$2")" | jq -r '.Symbol[-1].FileName'
}

test_windows_paths_are_absolute_on_any_host() {
    for version in 4 5; do
        clang-22 -gdwarf-$version -fdebug-compilation-dir='C:\work\out' "$INPUTS/windows.c" -o app
        assert_matches "$(lookup_path app other_drive)" '^D:.sdk.inc.util\.h$'
        assert_matches "$(lookup_path app main)" '^C:.work.out.src.main\.c$'
    done
}

test_a_relative_build_directory_is_not_doubled() {
    cp "$INPUTS/chain.c" .
    for version in 4 5; do
        gcc -gdwarf-$version -fdebug-prefix-map="$PWD"=./pkg chain.c -o app
        assert_equal "$(lookup_path app main)" ./pkg/chain.c
    done
}

run_tests "$@"
