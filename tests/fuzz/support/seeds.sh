# shellcheck shell=bash
# Seeds for the fuzzers, built from the project's fixtures. They are small, to be quick to run and
# to give each byte more mutations. Needs $ROOT, and symdex on PATH.

FIXTURES=$ROOT/testdata/inputs
MINIMAL_FLAGS=(-nostdlib -static '-Wl,-e,0,-N,--build-id,--unresolved-symbols=ignore-all')

# Creates the files that fuzz.h lists, in the current directory.
prepare_fuzz_directory() {
    gcc -g -O2 "$ROOT/testdata/example.c" -o app
    symdex convert app -o app.symdex >/dev/null 2>&1
}

# make_seeds FUZZER DIRECTORY: those made here, and those in testdata/fuzz/FUZZER. Works in a new
# directory below the current one.
make_seeds() {
    local seeds
    mkdir -p "$2"
    seeds=$(realpath "$2")
    [[ ! -d $ROOT/testdata/fuzz/$1 ]] || cp "$ROOT/testdata/fuzz/$1"/* "$seeds"
    declare -F "make_$1_seeds" >/dev/null || return 0
    (
        cd "$(mktemp -d -p .)" || exit
        "make_$1_seeds"
    )
}

# save_seed NAME [LETTER FILE]...: `input` and its debug files, as the bundle that bundle.h describes.
save_seed() {
    local seed=$seeds/seed-$1 i
    cp input "$seed"
    for ((i = 2; i < $#; i += 2)); do
        printf -- '--debug-file-%s--' "${!i}"
        cat "${@:i+1:1}"
    done >>"$seed"
    rm -rf ./*
}

# compile_minimal COMPILER ARGUMENT...
compile_minimal() {
    "$1" -g -O2 -fno-asynchronous-unwind-tables -fdebug-prefix-map="$PWD=." "${MINIMAL_FLAGS[@]}" "${@:2}" \
        -o input 2>messages || { cat messages >&2 && return 1; }
}

cross_compile_minimal() {
    compile_minimal clang-22 -fuse-ld=lld "--target=$1" "${@:2}"
}

make_linked_seeds() {
    local version target compression
    for version in 2 4 5; do
        compile_minimal gcc "-gdwarf-$version" "$ROOT/testdata/example.c"
        save_seed "gcc-dwarf$version"
    done
    for target in x86_64-linux-gnu thumbv7-linux-gnueabi aarch64-linux-gnu mips-linux-gnu; do
        cross_compile_minimal $target -ffunction-sections "$FIXTURES/chain.c"
        save_seed "$target"
    done
    for compression in zlib zlib-gnu zstd; do
        compile_minimal gcc "$FIXTURES/chain.c"
        objcopy --compress-debug-sections=$compression input
        save_seed "$compression"
    done
    cross_compile_minimal x86_64-linux-gnu -gembed-source "$FIXTURES/chain.c"
    save_seed embedded-source
    compile_minimal gcc -gdwarf64 -flto -Wl,-e,main "$FIXTURES/chain.c"
    save_seed lto-dwarf64
    compile_minimal g++ -fdebug-types-section "$FIXTURES/variables.cc"
    save_seed type-units
    compile_minimal gcc "$FIXTURES/nested.c" -Wl,-z,execstack
    save_seed nested
    compile_minimal gcc "$FIXTURES/dwarf/forms.S" -g0
    save_seed forms
    compile_minimal gcc "$FIXTURES/dwarf/lines.S" -g0 -DVERSION=5
    save_seed lines
    gcc -g -O2 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro "$ROOT/testdata/example.c" -o input
    save_seed plt
}

make_relocatable_seeds() {
    clang-22 -g -O2 -c -Wa,--crel,--allow-experimental-crel "$FIXTURES/chain.c" -o input
    save_seed crel
    local target
    for target in x86_64 i386 aarch64 riscv64 powerpc64 s390x; do
        clang-22 "--target=$target-linux-gnu" -g -O2 -c "$FIXTURES/module.c" -o input
        save_seed "relocatable-$target"
    done
}

make_debug_file_seeds() {
    local version flag
    compile_minimal gcc "$FIXTURES/chain.c"
    objcopy --only-keep-debug input input.debug
    objcopy --strip-all --add-gnu-debuglink=input.debug input
    save_seed debuglink d input.debug

    compile_minimal gcc "$FIXTURES/chain.c"
    objcopy --only-keep-debug input symbols
    objcopy --strip-debug symbols
    xz symbols
    objcopy --strip-all --add-section .gnu_debugdata=symbols.xz input
    save_seed incomplete-minidebuginfo

    for flag in --no-import-optimize --dwarf-5; do
        compile_minimal gcc -DOTHER "$FIXTURES/sharer.c"
        mv input other
        compile_minimal gcc "$FIXTURES/sharer.c"
        dwz $flag -m input.sup -M input.sup input other
        save_seed "dwz$flag" s input.sup
    done

    for version in 4 5; do
        for flag in o p; do
            clang-22 -g -O2 "-gdwarf-$version" -gsplit-dwarf -fdebug-compilation-dir=. \
                -c "$FIXTURES/chain.c" -o input.o
            cross_compile_minimal x86_64-linux-gnu input.o
            [[ $flag == o ]] || llvm-dwp-22 input.dwo -o input.dwp
            save_seed "dw$flag$version" $flag "input.dw$flag"
        done
    done
}

make_elf_seeds() {
    make_linked_seeds
    make_relocatable_seeds
    make_debug_file_seeds
}

# link_macho ARCH DWARF_VERSION: makes ARCH, and its DWARF as ARCH.dwarf.
link_macho() {
    clang-22 "--target=$1-apple-macos12" "-gdwarf-$2" -O1 -c "$FIXTURES/chain.c" -o "$1.o"
    ld64.lld-22 -arch "$1" -platform_version macos 12.0 12.0 -e _main -no_adhoc_codesign "$1.o" -o "$1"
    dsymutil-22 --flat "$1" -o "$1.dwarf"
}

make_macho_seeds() {
    link_macho x86_64 4
    mv x86_64 input
    save_seed dsym d x86_64.dwarf

    link_macho arm64 5
    mv arm64.dwarf input
    save_seed dwarf5

    link_macho x86_64 5
    link_macho arm64 4
    llvm-lipo-22 -create x86_64.dwarf arm64.dwarf -segalign x86_64 8 -segalign arm64 8 -output input
    save_seed universal

    link_macho x86_64 4
    mv x86_64 input
    save_seed incomplete-debug-map
}

make_profile_seeds() {
    local id
    id=$(readelf -n ../app | sed -n 's/.*Build ID: //p')
    for id in "$id" ''; do
        seq $((0x1000)) 16 $((0x1400)) | xargs printf '0x%x\n' |
            "$ROOT/tools/bench/make-profile" app "$id" >"$seeds/seed-plain$id"
        gzip <"$seeds/seed-plain$id" >"$seeds/seed-gzip$id"
    done
}

make_container_seeds() {
    local program format style
    for style in gnu sysv; do
        clang-22 -shared -fPIC -nostdlib -fuse-ld=lld "-Wl,--hash-style=$style" "$FIXTURES/chain.c" -o whole.so
        llvm-objcopy-22 --strip-sections whole.so "$seeds/seed-$style"
    done
    cp "$seeds/seed-gnu" short.so
    cp short.so a_name_longer_than_the_header.so
    for program in gzip xz zstd; do $program -c short.so >"$seeds/seed-$program"; done
    for format in --format=gnu --format=bsd --thin; do
        llvm-ar-22 rcS $format "$seeds/seed-ar$format" short.so a_name*
    done
    zip -q0 "$seeds/seed-stored.zip" short.so a_name*
    zip -q "$seeds/seed-deflated.zip" short.so a_name*
    zip -q -fz "$seeds/seed-zip64.zip" short.so
}

# link_pe ARCH OPTION...: makes a DLL that exports `outer`.
link_pe() {
    clang-22 "--target=$1-w64-mingw32" -g -O1 -Dmain=start -nostdlib -shared -fuse-ld=lld \
        -Wl,--entry=start,--export-all-symbols "${@:2}" "$FIXTURES/chain.c" -o input.dll
    mv input.dll input
}

make_pe_seeds() {
    local arch
    for arch in i686 x86_64 aarch64 armv7; do
        link_pe $arch
        save_seed $arch
    done
    link_pe x86_64 -gdwarf-5 -Wl,--build-id=none
    llvm-objcopy-22 --only-keep-debug input input.debug
    llvm-objcopy-22 --strip-all --add-gnu-debuglink=input.debug input
    save_seed debuglink d input.debug
    link_pe x86_64 -g0 -gcodeview -Wl,--pdb=input.pdb,-s
    save_seed incomplete-pdb
}

# link_wasm TARGET OPTION...
link_wasm() {
    clang-22 "--target=$1" -g -O1 -nostdlib -Wl,--no-entry,--export-all,--allow-undefined "${@:2}" \
        -Wl,--allow-multiple-definition "$FIXTURES/imports.c" "$FIXTURES/chain.c" -o input
}

make_wasm_seeds() {
    link_wasm wasm32 -Wl,--build-id,--import-memory,--import-table
    save_seed wasm32
    link_wasm wasm64 -gdwarf-5
    save_seed wasm64
    clang-22 --target=wasm32 -g -O1 -c "$FIXTURES/chain.c" -o input
    save_seed object
    link_wasm wasm32
    cp input input.debug
    printf '\15input%%2edebug' >url
    llvm-objcopy-22 --strip-debug --add-section external_debug_info=url input
    save_seed external d input.debug
}

make_go_seeds() {
    local version target
    for version in 118 120 126; do
        for target in x86_64 mips; do
            cross_compile_minimal $target-linux-gnu -g0 -s -DVERSION=$version "$FIXTURES/pclntab.S"
            save_seed "$target-$version"
        done
    done
    clang-22 --target=x86_64-linux-gnu -nostdlib -static-pie -s -fuse-ld=lld -Wl,-e,start -DVERSION=120 \
        "$FIXTURES/pclntab.S" -o whole
    llvm-objcopy-22 --rename-section=.gopclntab=.go.buildinfo whole input
    save_seed unnamed-pie
}

make_gsym_seeds() {
    local target
    for target in x86_64 powerpc; do
        cross_compile_minimal $target-linux-gnu "$FIXTURES/chain.c"
        llvm-gsymutil-22 --quiet --convert input -o "$seeds/seed-$target" >/dev/null
    done
}

make_index_seeds() {
    local directory=$seeds seeds=$PWD/../binaries file detail
    mkdir -p "$seeds"
    make_linked_seeds
    make_relocatable_seeds
    link_macho arm64 5
    mv arm64.dwarf "$seeds/seed-macho"
    for file in "$seeds"/*; do
        symdex convert "$file" -o "$directory/${file##*/}" >/dev/null 2>&1
    done
    for detail in lines functions; do
        symdex convert --detail=$detail "$seeds/seed-gcc-dwarf5" -o "$directory/seed-$detail" >/dev/null 2>&1
    done
}
