# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
#
# Helpers for the tests of what toolchains make.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

INPUTS=$TESTDATA/inputs
CHAIN='leaf chain.c:3 < mid chain.c:6 < outer chain.c:10' # the store of 0x1234 + n in chain.c

# cross_compile TARGET ARGUMENT...: compiles and links for any ELF target, with no C library.
cross_compile() {
    clang-22 --target="$1" -nostdlib -fuse-ld=lld -Wno-unused-command-line-argument "${@:2}"
}

# assert_frames FILE ADDRESS PATTERN [OPTION...]: the frames match the whole of an extended regex.
assert_frames() {
    assert_matches "$1 $2: $(lookup_frames "$1" "$2" "${@:4}")" ": ($3)\$"
}

# assert_converts FILE [OPTION...]: the conversion succeeds without a warning. A lookup alone would accept an incomplete index.
assert_converts() {
    run 0 symdex convert "$@"
    assert_lacks "$err" warning
}

# assert_rejected FILE [OPTION...]: the conversion fails with one line, and keeps an existing output.
assert_rejected() {
    echo earlier >kept.symdex
    run 1 symdex convert "$@" -o kept.symdex
    assert_equal "$(wc -l <"$ERR") line, $(<kept.symdex)" '1 line, earlier'
}

# get_section_field FILE NAME FIELD: Address, Offset or Size.
get_section_field() {
    llvm-readobj-22 --elf-output-style=JSON -S "$1" |
        jq -e --arg name "$2" "first(.[0].Sections[].Section | select(.Name.Name == \$name)).$3"
}

# write_bytes FILE OFFSET BYTES: overwrites bytes, given as printf's escapes.
write_bytes() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# get_build_id_path FILE: where a debug directory keeps the debug file of an ELF file.
get_build_id_path() {
    readelf -n "$1" | sed -n 's|.*Build ID: \(..\)\(.*\)|.build-id/\1/\2.debug|p'
}

# list_code_addresses FILE [STEP]: each byte of the executable sections of an ELF file, but for the PLT.
list_code_addresses() {
    local start size
    readelf -SW "$1" | sed -n 's/^.*\] //p' | awk '$7 ~ /X/ && $1 !~ /plt/ { print $3, $5 }' |
        while read -r start size; do
            seq $((0x$start)) "${2:-1}" $((0x$start + 0x$size - 1))
        done
}

# assert_matches_llvm FILE ADDRESS_FILE [REFERENCE] [OPTION...]: symdex's results for FILE equal
# llvm-symbolizer's for REFERENCE in every field, and some of them have a line. LLVM cannot read
# some forms of DW_AT_decl_file, and has no line for padding.
assert_matches_llvm() {
    local flags=(--no-debuginfod --no-demangle --output-style=JSON "${@:4}")
    llvm-symbolizer-22 --disable-gsym "${flags[@]}" --obj="${3:-$1}" <"$2" >llvm.json
    "$COMPAT/llvm-symbolizer" "${flags[@]}" --obj="$1" <"$2" >symdex.json
    assert grep -q '"Line":[1-9]' llvm.json
    assert_equal "$1: $(wc -l <symdex.json) results" "$1: $(wc -l <"$2") results"
    paste llvm.json symdex.json | awk -F '\t' -v file="$1" '
        { gsub(/"ModuleName":"[^"]*"/, "") }
        $1 ~ /"StartFileName":""/ { gsub(/"StartFileName":"[^"]*"/, "") }
        $1 == $2 || ($1 !~ /"Line":[1-9]/ && $1 ~ /"FunctionName":""/ && $2 ~ /"FunctionName":""/) { next }
        differences++ < 2 { print file ":\n  llvm:   " $1 "\n  symdex: " $2 }' >differences.txt
    [[ ! -s differences.txt ]] || fail "$(<differences.txt)"
}

# assert_converts_like_llvm FILE [REFERENCE] [STEP]: converts an ELF file, and compares its code addresses.
assert_converts_like_llvm() {
    assert_converts "$1"
    list_code_addresses "${2:-$1}" "${3:-1}" >addresses.txt
    assert_matches_llvm "$1" addresses.txt "${2:-$1}"
}
