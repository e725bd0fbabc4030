#!/bin/bash
# Object files and kernel modules, whose DWARF must be relocated before it is read.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

# assert_matches_linked OBJECT: the results are LLVM's for the same code, linked with .text at 0.
assert_matches_linked() {
    ld.lld-22 -e 0 -Ttext=0 --image-base=0 --no-relax --unresolved-symbols=ignore-all "$1" -o linked
    assert_converts "$1"
    seq 0 $(($(get_section_field "$1" .text Size) - 1)) >addresses.txt
    assert_matches_llvm "$1" addresses.txt linked
}

test_each_architecture_reads_as_if_it_were_linked() {
    for flags in x86_64-linux-gnu 'x86_64-linux-gnu -gdwarf64' x86_64-linux-gnux32 i386-linux-gnu \
        {armv7a,armebv7r,thumbv7m}-none-eabi aarch64{,_be}-linux-gnu riscv{32,64}-linux-gnu\ -mrelax \
        powerpc{,64le}-linux-gnu 'powerpc64-linux-gnu -mabi=elfv2' s390x-linux-gnu \
        mips{,el}-linux-gnu mips64{,el}-linux-gnuabi64; do
        for version in 4 5; do
            echo "$flags $version"
            cross_compile $flags -gdwarf-$version -O2 -fno-pic -c "$INPUTS/matrix/ring.c" "$INPUTS/module.c"
            ld.lld-22 -r module.o ring.o -o app.o
            assert_matches_linked app.o
        done
    done
}

test_riscv_differences_are_applied() {
    cross_compile riscv64-linux-gnu -march=rv64gc -mrelax -g -O1 -c "$INPUTS/calls.c"
    assert_matches "$(llvm-readelf-22 -r calls.o)" 'R_RISCV_ADD32.*R_RISCV_SUB32'
    assert_frames calls.o "$(find_instruction calls.o 'li.*a0, 0x3')" 'step calls.c:5 < caller calls.c:9'
    assert_frames calls.o "$(find_instruction calls.o 'li.*a0, 0x4')" 'caller calls.c:10'
}

# lookup_in_section FILE SECTION OFFSET: the frames on one line.
lookup_in_section() {
    "$COMPAT/addr2line" -fis -e "$1" -j "$2" "$3" | paste -sd' '
}

assert_module_frames() {
    assert_frames "$1" 0 'mod_set module.c:5 < mod_first module.c:8'
    assert_equal "$(lookup_in_section "$1" .init.text 0)" 'mod_set module.c:5 mod_init module.c:7'
    assert_equal "$(lookup_in_section "$1" .exit.text 0)" 'mod_set module.c:5 mod_exit module.c:10'
}

test_a_bare_address_means_text_and_other_sections_are_selected_by_name() {
    for flags in gcc 'gcc -m32 -fno-pic' 'gcc -gdwarf-4' clang-22 'gcc -gz=zlib' 'clang-22 -gz=zstd'; do
        $flags -g -O2 -c "$INPUTS/module.c"
        assert_converts module.o
        assert_module_frames module.o
        assert_frames module.o "$(printf '%x' "$(get_section_field module.o .text Size)")" '\?\?'
    done
}

test_a_stripped_module_finds_its_debug_file() {
    gcc -g -O2 -c "$INPUTS/module.c"
    ld -r --build-id module.o -o whole.ko
    objcopy --only-keep-debug whole.ko gnu.ko.debug
    objcopy --strip-debug whole.ko gnu.ko
    eu-strip -g -f elfutils.ko.debug whole.ko -o elfutils.ko
    eu-strip -g --reloc-debug-sections -f applied.ko.debug whole.ko -o applied.ko
    for module in gnu.ko elfutils.ko applied.ko; do
        assert_converts $module
        assert_module_frames $module
    done
}

test_type_units_in_sections_of_their_own_do_not_hide_the_code() {
    for flags in {g++,clang++-22}\ -gdwarf-{4,5}; do
        $flags -O0 -fdebug-types-section -c "$INPUTS/matrix/stack.cc"
        assert_converts stack.o
        assert_frames stack.o "$(get_symbol_address stack.o _ZN5store5drainERNS_6SourceEi)" '_ZN5store5drain.* stack.cc:11'
    done
}

test_an_object_file_finds_its_split_dwarf() {
    for flags in {gcc,clang-22}\ -gdwarf-{4,5} 'clang-22 -g -gsplit-dwarf=single'; do
        rm -f module.dwo
        ${flags/ / -gsplit-dwarf } -O2 -c "$INPUTS/module.c"
        assert_converts module.o
        assert_module_frames module.o
    done
}

# build_with_relocation DIRECTIVE: makes app.o with one more relocation in .debug_info.
build_with_relocation() {
    gcc -g -O2 -S "$INPUTS/chain.c"
    printf '%s\n' '.section .debug_info' "$1" >>chain.s
    as chain.s -o app.o
}

test_an_unknown_relocation_is_an_error_that_names_it() {
    build_with_relocation '.reloc 0x20, R_X86_64_GOTPCREL, tally'
    assert_rejected app.o
    assert_contains "$err" 'app.o: .debug_info at offset 0x20: x86_64 relocation type 9 is not supported'
}

test_a_relocation_that_leaves_its_section_is_an_error() {
    gcc -g -gz=none -O2 -c "$INPUTS/chain.c"
    size=$(get_section_field chain.o .debug_info Size)
    for offset in $((size - 1)) $((size + 100)); do
        cp chain.o app.o
        write_bytes app.o "$(get_section_field app.o .rela.debug_info Offset)" \
            "$(printf '\\x%02x\\x%02x' $((offset & 255)) $((offset >> 8)))"
        assert_rejected app.o
        assert_matches "$err" "\.debug_info at offset $(printf '0x%x' $offset): .*(does not fit|outside the section)"
    done
}

test_a_relocation_with_no_symbol_is_an_error() {
    gcc -g -O2 -c "$INPUTS/chain.c"
    write_bytes chain.o $(($(get_section_field chain.o .rela.debug_info Offset) + 12)) '\xff\xff'
    assert_rejected chain.o
    assert_contains "$err" 'names a symbol that does not exist'
}

test_architectures_that_are_not_linked_here_match_llvm() {
    for flags in bpfel bpfeb loongarch32 'loongarch64 -mno-relax' 'loongarch64 -mrelax' aarch64-linux-gnu_ilp32 \
        'amdgcn-amd-amdhsa -nogpulib -mcpu=gfx900' avr hexagon lanai m68k msp430 powerpcle sparc sparcel sparcv9 ve xtensa; do
        echo "$flags"
        cross_compile $flags -g -O1 -c "$INPUTS/chain.c"
        assert_converts chain.o
        seq 0 $(($(get_section_field chain.o .text Size) - 1)) >addresses.txt
        assert_matches "$(symdex lookup chain.o <addresses.txt)" 'leaf at [^ ]*chain.c:3.*mid at [^ ]*chain.c:6'
        case $flags in
        *ilp32 | m68k | sparcel | ve | xtensa) ;; # LLVM does not apply their relocations
        *) assert_matches_llvm chain.o addresses.txt chain.o --functions=short ;; # or it shows .L labels
        esac
    done
}

test_sections_of_an_avr_object_stay_within_16_bits() {
    cross_compile avr -D__thread= -g -O1 -c "$INPUTS/module.c"
    assert_converts module.o
    assert_contains "$(symdex lookup module.o mod_exit)" 'mod_exit at '
    assert_lacks "$(symdex lookup module.o 0)" mod_exit
}

test_compact_relocations_give_the_same_index_content() {
    for flags in x86_64-linux-gnu i386-linux-gnu armv7a-none-eabi s390x-linux-gnu 'riscv64-linux-gnu -mrelax'; do
        cross_compile $flags -g -O2 -c "$INPUTS/matrix/ring.c" -o plain.o
        cross_compile $flags -g -O2 -c -Wa,--crel,--allow-experimental-crel "$INPUTS/matrix/ring.c"
        assert_contains "$(llvm-readelf-22 -S ring.o)" .crel.debug_info
        assert_converts ring.o
        seq 0 $(($(get_section_field ring.o .text Size) - 1)) >addresses.txt
        assert_matches_llvm ring.o addresses.txt plain.o
    done
}

test_compact_relocations_with_a_false_count_are_an_error() {
    clang-22 -g -O2 -c -Wa,--crel,--allow-experimental-crel "$INPUTS/chain.c"
    write_bytes chain.o "$(get_section_field chain.o .crel.debug_info Offset)" '\xfc\x7f'
    assert_rejected chain.o
    assert_contains "$err" '.crel.debug_info at offset 0x0: the CREL header claims 2047 entries'
}

run_tests "$@"
