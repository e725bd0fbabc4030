#!/bin/bash
# The converter's limits in docs/limits.md, from both sides and under caps on memory and time.
. "$(dirname "$0")/lib_inputs.sh"

MIB=$((1 << 20))

# build_shape NAME SIZE [OPTION...]: makes `app` from limits.S.
build_shape() {
    cross_compile x86_64-linux-gnu -static -Wl,-e,0,--build-id "$INPUTS/dwarf/limits.S" \
        -DSHAPE="$1" -DN="$2" "${@:3}" -o app
}

# run_with_limits MIB SECONDS COMMAND...: the seconds are of processor time. A sanitizer reserves terabytes,
# and it or coverage instrumentation makes the program several times slower.
run_with_limits() (
    [[ -n $SANITIZED ]] || ulimit -v $(($1 << 10))
    if [[ -n $SANITIZED || $BUILD_CFLAGS == *--coverage* ]]; then ulimit -t $(($2 * 10)); else ulimit -t "$2"; fi
    MALLOC_ARENA_MAX=1 exec "${@:3}"
)

# lookup_short_name: of the innermost frame at `start`.
lookup_short_name() {
    run_with_limits 512 5 "$COMPAT/llvm-symbolizer" --obj=app.symdex --functions=short "$(get_symbol_address app start)" |
        sed -n 1p
}

# assert_within_limit [MIB] [SECONDS]
assert_within_limit() {
    run 0 run_with_limits "${1:-512}" "${2:-5}" symdex convert -j2 app -o app.symdex
    assert_lacks "$err" warning
}

# assert_exceeds_limit CAUSE [MIB] [SECONDS]: with one line, and no output.
assert_exceeds_limit() {
    run 1 run_with_limits "${2:-512}" "${3:-5}" symdex convert -j2 app -o refused.symdex
    assert_equal "$(wc -l <"$ERR") line" '1 line'
    assert_matches "$err" "app: .*$1"
    refute test -e refused.symdex
}

# assert_limit_boundary SHAPE WITHIN PAST CAUSE [MIB]
assert_limit_boundary() {
    build_shape "$1" "$2"
    assert_within_limit "${5:-}"
    assert_equal "$(lookup_short_name)" found
    build_shape "$1" "$3"
    assert_exceeds_limit "$4" "${5:-}"
}

# write_u64 FILE OFFSET NUMBER: 8 bytes, little-endian.
write_u64() {
    write_bytes "$1" "$2" "$(for shift in {0..56..8}; do printf '\\x%02x' $(($3 >> shift & 255)); done)"
}

# build_huge_unit SIZE: `.debug_info` moves to the end of the file, and extends into a sparse region.
build_huge_unit() {
    local end header
    build_shape huge_unit "$1"
    llvm-objcopy-22 --dump-section .debug_info=info app
    header=$(llvm-readobj-22 --elf-output-style=JSON -hS app | jq '.[0] | .ElfHeader.SectionHeaderOffset +
        64 * (.Sections[].Section | select(.Name.Name == ".debug_info")).Index')
    end=$(stat -c %s app)
    write_u64 app $((header + 24)) "$end"
    write_u64 app $((header + 32)) $(($1 + 4))
    cat info >>app
    truncate -s $((end + $1 + 4)) app
}

test_a_unit_may_have_2_gib() {
    build_huge_unit $((2048 * MIB + 1))
    assert_exceeds_limit 'a unit of 2147483649 bytes is over the limit of 2 GiB' 128 1
    # A sanitizer's realloc copies, which would take twice the memory.
    [[ -z $SANITIZED ]] || return 0
    build_huge_unit $((2048 * MIB))
    assert_within_limit 4608 30
    assert_equal "$(lookup_short_name)" found
}

test_calls_may_nest_10000_deep() {
    build_shape nesting 10000
    assert_within_limit
    build_shape nesting 10001
    assert_exceeds_limit 'inlined calls are nested deeper than the limit of 10000'
}

# count_inlined_frames COMMAND...
count_inlined_frames() {
    run 0 run_with_limits 512 10 "$@"
    grep -ow inner "$OUT" | wc -l
}

test_every_command_keeps_every_frame_of_the_deepest_chain() {
    local address
    build_shape nesting 10000
    assert_within_limit
    address=$(get_symbol_address app start)
    assert_equal "$(count_inlined_frames symdex lookup app.symdex "$address")" 10000
    assert_equal "$(count_inlined_frames symdex lookup --json app.symdex "$address")" 10000
    assert_equal "$(count_inlined_frames "$COMPAT/llvm-symbolizer" --obj=app.symdex "$address")" 10000
    assert_equal "$(count_inlined_frames "$COMPAT/llvm-addr2line" -fi -e app.symdex "$address")" 10000
    assert_equal "$(count_inlined_frames "$COMPAT/addr2line" -fi -e app.symdex "$address")" 10000
    assert_equal "$(count_inlined_frames symdex dump app.symdex)" 10000
    run 0 run_with_limits 512 10 symdex verify app.symdex --against app
    run 0 run_with_limits 512 10 symdex export --gsym app.symdex -o app.gsym
    # Each call takes at least a range, a name, a file and a line.
    assert test "$(stat -c %s app.gsym)" -gt 100000
}

test_a_chain_of_origins_may_have_100_dies() {
    assert_limit_boundary origins 100 101 'a chain of origins .* the limit of 100 DIEs'
}

test_a_chain_of_origins_may_have_100_dies_in_other_units() {
    assert_limit_boundary far_origins 100 101 'a chain of origins .* the limit of 100 DIEs'
}

test_a_die_may_have_1000_attributes() {
    assert_limit_boundary attributes 1000 1001 'the limit of 1000 attributes'
}

test_a_name_may_have_16_mib() {
    for location in name_in_die name_in_section; do
        build_shape "$location" $((16 * MIB))
        assert_within_limit
        assert_equal "$(lookup_short_name | wc -c)" $((16 * MIB + 1))
        build_shape "$location" $((16 * MIB + 1))
        assert_exceeds_limit 'a string is over the limit of 16 MiB'
    done
}

test_a_path_may_have_64_kib() {
    assert_limit_boundary path 65536 65537 'the path .* is over the limit of 64 KiB'
    assert_equal "$(symdex lookup --json app.symdex "$(get_symbol_address app start)" | jq '.Symbol[0].FileName | length')" 65536
}

test_a_function_may_have_4194304_ranges() {
    assert_limit_boundary ranges 4194304 4194305 'a function is over the limit of 4194304 address ranges' 768
}

test_a_section_must_decompress_to_what_its_header_claims() {
    local header size
    for method in zlib zstd; do
        build_shape compressible 100000 -Wl,--compress-debug-sections="$method"
        assert_within_limit
        assert_equal "$(lookup_short_name)" found
        header=$(get_section_field app .debug_info Offset)
        size=$(od -An -tu8 -j $((header + 8)) -N8 app)
        write_u64 app $((header + 8)) $((size + 1))
        assert_exceeds_limit "ends before the $((size + 1)) bytes that its header claims" 128 1
        write_u64 app $((header + 8)) $((size - 1))
        assert_exceeds_limit 'runs past the end of the section' 128 1
        write_u64 app $((header + 8)) 0
        assert_exceeds_limit 'holds more than its header claims' 128 1
        write_u64 app $((header + 8)) $((1 << 40))
        assert_exceeds_limit 'the header claims 1099511627776 inflated bytes' 128 1
    done
}

# build_with_symbol NAME: makes `app`, whose one function has that symbol.
build_with_symbol() {
    printf '.type %s, @function\n%s: start: nop\n.size %s, 1\n' "$1" "$1" "$1" >app.s
    cross_compile x86_64-linux-gnu -static -Wl,-e,0 -g app.s -o app
}

lookup_displayed_name() {
    assert_within_limit
    run_with_limits 1024 5 "$COMPAT/addr2line" -Cf -e app.symdex "$(get_symbol_address app start)" | sed -n 1p
}

test_a_name_of_256_kib_is_demangled() {
    local letters
    letters=$(head -c 262135 /dev/zero | tr '\0' x)
    build_with_symbol "_Z262135${letters}v"
    assert test "$(lookup_displayed_name)" = "$letters()"
    build_with_symbol "_Z262136x${letters}v"
    assert test "$(lookup_displayed_name)" = "_Z262136x${letters}v"
}

test_a_name_is_demangled_to_4_mib() {
    local letters name
    letters=$(head -c 65534 /dev/zero | tr '\0' x)
    # 64 arguments, with their commas and parentheses, make 4 MiB. The function's name is one more.
    name=_Z1f65534$letters$(printf 'S_%.0s' {1..62})
    build_with_symbol "${name}65533${letters:1}"
    assert_equal "$(lookup_displayed_name | wc -c)" $((4 * MIB + 1))
    build_with_symbol "${name}S_"
    assert test "$(lookup_displayed_name)" = "${name}S_"
}

# ---- Small inputs that need superlinear work ----

test_very_many_aliases_cost_linear_time_in_addr2line_and_verify() {
    {
        echo '.text; .globl _start; _start:'
        seq 100000 | sed 's/.*/.globl f&; .type f&, @function; .size f&, 1; f&:/'
        echo 'ret'
    } >app.s
    gcc -g -nostdlib -static app.s -o app
    symdex convert -q app
    seq -f 'f%g+0' 100000 >requests
    run 0 run_with_limits 512 5 symdex addr2line -fe app <requests
    assert_equal "$(grep -c app.s "$OUT")" 100000
    run 0 run_with_limits 1024 10 symdex verify app.symdex --against app
}

test_units_that_alternate_between_huge_tables_are_bounded() {
    assert_limit_boundary alternating_tables 100 100000 'abbreviation tables, counted at each use, are over'
}

test_functions_that_share_a_long_range_list_are_bounded() {
    assert_limit_boundary shared_ranges 500 100000 'range lists, counted at each use, are over'
}

test_names_that_are_suffixes_of_a_long_string_are_bounded() {
    assert_limit_boundary suffixes 70 100000 'strings, counted at each use, are over'
}

test_functions_that_share_a_long_name_are_bounded() {
    assert_limit_boundary shared_name 70 100000 'strings, counted at each use, are over'
}

# build_with_aliases COUNT: local symbols with one name of 100 kB, which the linker stores once.
build_with_aliases() {
    local i objects=()
    printf '%s: nop\n' "$(head -c 100000 /dev/zero | tr '\0' x)" >alias.s
    cross_compile x86_64-linux-gnu -c alias.s
    for ((i = 0; i < $1; i++)); do objects+=(alias.o); done
    build_shape attributes 3 -c
    mv app first.o
    ld.bfd -e 0 first.o "${objects[@]}" -o app
}

test_symbols_that_share_a_long_name_are_bounded() {
    build_with_aliases 600
    assert_within_limit
    assert_equal "$(lookup_short_name)" found
    build_with_aliases 800
    assert_exceeds_limit "symbols' names, counted at each use, are over"
}

test_many_symbols_at_folded_code_with_a_long_name_convert() {
    build_shape folded 50000
    assert_within_limit
    assert_equal "$(lookup_short_name | wc -c)" 16000001
}

test_many_symbols_and_functions_at_address_0_are_bounded() {
    build_shape crowd_at_zero 2000 -Wl,-Ttext=0,--image-base=0
    assert_within_limit
    build_shape crowd_at_zero 50000 -Wl,-Ttext=0,--image-base=0
    assert_exceeds_limit 'symbols at unverified addresses, counted at each use, are over'
}

test_many_files_under_a_long_directory_are_bounded() {
    assert_limit_boundary many_paths 500 30000 'its paths together are over the limit of 256 MiB' 1024
}

test_a_deep_chain_in_many_ranges_is_bounded() {
    build_shape chains 4000
    assert_within_limit
    assert_equal "$(count_inlined_frames symdex lookup app.symdex "$(get_symbol_address app start $((8 * 3999)))")" 1000
    build_shape chains 100000
    assert_exceeds_limit 'inlined calls, counted in each address range of their function, are over'
}

test_an_incomplete_index_keeps_the_symbols_past_a_work_limit() {
    build_shape shared_ranges 100000
    run 0 run_with_limits 512 3 symdex convert -j2 --allow-incomplete app
    assert_contains "$err" 'range lists, counted at each use'
    assert_equal "$(lookup_frames app.symdex "$(get_symbol_address app start)")" start
}

run_tests "$@"
