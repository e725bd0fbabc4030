#!/bin/bash
# A C and a C++ program across compilers, options and linkers. Each byte of their code is compared
# with llvm-symbolizer.
# shellcheck disable=SC2086 # a set of flags is split into words on purpose
. "$(dirname "$0")/lib_inputs.sh"

# compile_objects NAME OPTION...: makes NAME/*.o from $sources with $compiler.
compile_objects() {
    mkdir "$1"
    (cd "$1" && "$compiler" -c "${@:2}" "${sources[@]}")
}

check_linkers() {
    local linker
    compile_objects "$1" "${@:2}"
    for linker in bfd gold lld; do
        "$compiler" -fuse-ld=$linker -Wl,--build-id "$1"/*.o -o "$1/$linker"
        assert_converts_like_llvm "$1/$linker"
    done
}

check_lto() {
    local linker=bfd
    [[ $compiler == clang* ]] && linker=lld
    "$compiler" "${@:2}" -flto -fuse-ld=$linker "${sources[@]}" -o "$1"
    assert_converts_like_llvm "$1"
}

check_split_dwarf() {
    compile_objects "$1" "${@:2}" -gsplit-dwarf
    "$compiler" "$1"/*.o -o "$1/loose"
    assert_converts_like_llvm "$1/loose"
    # llvm-dwp never finishes on gcc's DWARF 5, and GNU dwp does not know that version.
    [[ $compiler-$version == g*-5 ]] && return
    cp "$1/loose" "$1/packed"
    llvm-dwp-22 "$1"/*.dwo -o "$1/packed.dwp"
    rm "$1"/*.dwo
    assert_converts_like_llvm "$1/packed"
}

# LLVM reads neither dwz's supplement nor .zdebug, so the plain file is the reference.
check_dwz() {
    cp "$1/bfd" "$1/shrunk"
    cp "$1/gold" "$1/sibling"
    dwz -m "$1/common" -M common "$1/shrunk" "$1/sibling"
    assert test -s "$1/common"
    assert_converts_like_llvm "$1/shrunk" "$1/bfd"
}

check_compression_methods() {
    local method
    for method in zlib zlib-gnu zstd; do
        objcopy --compress-debug-sections=$method "$1/bfd" "$1/$method"
        assert_converts_like_llvm "$1/$method" "$1/bfd"
    done
}

# check_matrix COMPILER SOURCE...
check_matrix() {
    local compiler=$1 sources=("${@:2}") version
    for version in 4 5; do
        check_linkers O0-$version -O0 -gdwarf-$version
        check_linkers O2-$version -O2 -gdwarf-$version
        check_lto lto-$version -O2 -gdwarf-$version
        check_split_dwarf split-$version -O2 -gdwarf-$version
        check_compression_methods O2-$version
        # dwz refuses the indexed forms of clang's DWARF 5.
        [[ $compiler-$version == clang*-5 ]] || check_dwz O2-$version
    done
}

test_c_from_gcc_agrees_with_llvm_at_every_address() {
    check_matrix gcc "$INPUTS"/matrix/*.c
}

test_c_from_clang_agrees_with_llvm_at_every_address() {
    check_matrix clang-22 "$INPUTS"/matrix/*.c
}

test_cxx_from_gcc_agrees_with_llvm_at_every_address() {
    check_matrix g++ "$INPUTS"/matrix/*.cc
}

test_cxx_from_clang_agrees_with_llvm_at_every_address() {
    check_matrix clang++-22 "$INPUTS"/matrix/*.cc
}

test_range_lists_of_dwarf_4_and_5_in_one_file_agree_with_llvm() {
    g++ -c -O2 -ffunction-sections -gdwarf-4 "$INPUTS/matrix/stack.cc"
    g++ -c -O2 -ffunction-sections -gdwarf-5 "$INPUTS/matrix/stack_main.cc"
    g++ stack.o stack_main.o -o mixed
    assert_converts_like_llvm mixed
}

run_tests "$@"
