#!/bin/bash
# Binaries that are compressed, in an archive, or on standard input.
# shellcheck disable=SC2086 # options and numbers are unquoted on purpose
. "$(dirname "$0")/lib_inputs.sh"

MEMBER='base.apk!/lib/x86_64/libchain.so'

setup_file() {
    gcc -g -O2 -shared -fPIC -Wl,--build-id "$INPUTS/chain.c" -o libchain.so
    gcc -g -O2 -c "$INPUTS/chain.c" "$INPUTS/module.c"
    symdex convert -q libchain.so -o expected.symdex
    find_instruction libchain.so 0x1234 outer >address
}

# build_apk ZIP_OPTION...
build_apk() {
    rm -rf base.apk*
    mkdir -p lib/x86_64
    cp libchain.so lib/x86_64
    echo text >lib/notes.txt
    zip -qr "$@" base.apk lib
    rm -r lib
}

assert_works_in_every_command() {
    assert_frames "$1" "$(<address)" "$CHAIN"
    assert_contains "$("$COMPAT/addr2line" -f -e "$1" "$(<address)")" leaf
    assert_contains "$("$COMPAT/llvm-symbolizer" <<<"\"$1\" $(<address)")" chain.c:3
    assert_contains "$(symdex symbols "$1")" outer
    run 0 symdex info "$1"
    assert_converts "$1"
    assert cmp "$1.symdex" expected.symdex
    run 0 symdex verify "$1"
    run 0 symdex verify "$1.symdex" --against "$1"
}

test_a_compressed_file_works_in_every_command() {
    for program in gzip xz zstd; do
        $program -c libchain.so >"whole.$program"
        assert_works_in_every_command "whole.$program"
        { head -c 1001 libchain.so | $program -c && tail -c +1002 libchain.so | $program -c; } >"parts.$program"
        assert_converts "parts.$program"
        assert cmp "parts.$program.symdex" expected.symdex
    done
}

test_streams_may_span_many_chunks() {
    head -c 600K /dev/urandom | cat libchain.so - >large
    for program in gzip xz zstd; do
        split -b 100K --filter="$program -1" large >"large.$program"
        assert_converts "large.$program"
        assert cmp "large.$program.symdex" expected.symdex
    done
}

test_a_log_finds_a_compressed_copy_of_its_module() {
    mkdir copies
    xz -c libchain.so >copies/libchain.so.xz
    run 0 symdex filter -e copies <<<"    #0 0x7f0000001000  (/gone/libchain.so+$(<address))"
    assert_contains "$out" chain.c:3
}

test_a_damaged_compressed_file_is_one_error_with_an_offset() {
    for program in gzip xz zstd; do
        $program -c libchain.so >whole
        head -c -9 whole >truncated
        assert_rejected truncated
        assert_matches "$err" 'truncated at offset 0x[0-9a-f]+: cannot decompress it'
        write_bytes whole $(($(stat -c %s whole) - 200)) 'damage'
        assert_rejected whole
    done
    gzip -c "$INPUTS/chain.c" >text.gz
    assert_rejected text.gz
    assert_contains "$err" 'not an object file'
}

test_unpacking_stops_at_its_limit() {
    head -c 300M /dev/zero | cat libchain.so - | zstd -1 >huge.zst
    assert_rejected huge.zst
    assert_contains "$err" 'unpacks to more than its limit'
}

# assert_lookup_does_not_unpack FILE: unpacking fails without a temporary directory.
assert_lookup_does_not_unpack() {
    TMPDIR=/nonexistent assert_frames "$1" "$(<address)" "$CHAIN"
}

test_a_repeated_lookup_does_not_unpack_and_notices_a_new_file() {
    xz -c libchain.so >cached.xz
    xz -c libchain.so >indexed.xz
    assert_converts indexed.xz
    wait_for_timestamp_tick
    gcc -g -O2 -shared -fPIC -Douter=renamed -Wl,--build-id "$INPUTS/chain.c" -o other.so
    for file in cached.xz indexed.xz; do
        TMPDIR=/nonexistent run 1 symdex lookup $file 0
        assert_frames $file "$(<address)" "$CHAIN"
        assert_lookup_does_not_unpack $file
        xz -c other.so >$file
        assert_frames $file "$(<address)" "${CHAIN/outer/renamed}"
    done
}

test_a_library_in_an_apk_works_in_every_command() {
    for options in -0 -9 -fz; do
        build_apk $options
        assert_works_in_every_command "$MEMBER"
    done
    run 1 symdex lookup 'base.apk!/lib/absent.so' 0
    assert_contains "$err" 'base.apk has no member lib/absent.so'
    run 1 symdex lookup base.apk 0
    assert_contains "$err" 'name a member as ARCHIVE!/MEMBER'
}

test_an_encrypted_or_truncated_apk_is_an_error() {
    build_apk -P secret
    assert_rejected "$MEMBER"
    assert_contains "$err" encrypted
    build_apk
    truncate -s -30 base.apk
    assert_rejected "$MEMBER"
    assert_contains "$err" 'base.apk: cannot read the ZIP central directory'
}

test_a_member_of_each_kind_of_static_archive_is_read() {
    cp chain.o a_name_longer_than_the_header.o
    for options in --format=gnu --format=bsd --thin; do
        rm -f lib.a*
        llvm-ar-22 rcs $options lib.a module.o chain.o a_name_longer_than_the_header.o
        for member in chain.o a_name_longer_than_the_header.o; do
            assert_equal "$("$COMPAT/llvm-symbolizer" --obj="lib.a($member)" 0)" \
                "$(llvm-symbolizer-22 --obj=chain.o 0)"
        done
        assert_converts 'lib.a(chain.o)'
        run 0 symdex verify 'lib.a(chain.o).symdex' --against 'lib.a(chain.o)'
    done
}

test_an_ambiguous_or_truncated_archive_member_is_an_error() {
    ar qc lib.a chain.o chain.o
    assert_rejected 'lib.a(chain.o)'
    assert_contains "$err" 'lib.a has 2 members named chain.o'
    truncate -s -10 lib.a
    assert_rejected 'lib.a(chain.o)'
    assert_matches "$err" 'lib.a: the member header at offset 0x[0-9a-f]+ has a size that passes the end'
}

test_a_binary_is_read_from_standard_input() {
    assert_frames - "$(<address)" "$CHAIN" <libchain.so
    gzip -c libchain.so | assert_frames - "$(<address)" "$CHAIN"
    assert_contains "$("$COMPAT/llvm-symbolizer" --obj - "$(<address)" < <(cat libchain.so))" chain.c:3
    run 0 symdex convert - -o piped.symdex < <(cat libchain.so)
    assert cmp piped.symdex expected.symdex
    run 0 symdex verify piped.symdex --against - < <(cat libchain.so)
    run 1 symdex convert - <libchain.so
    run 1 symdex lookup - <libchain.so
    run 1 symdex lookup - 0 < <(yes)
}

test_a_request_that_names_standard_input_does_not_consume_it() {
    run 0 "$COMPAT/llvm-symbolizer" < <(printf '%s\n' '- 0x10' "libchain.so $(<address)")
    assert_contains "$out" chain.c:3
}

test_converting_a_tree_counts_every_binary_in_a_container() {
    mkdir tree
    build_apk
    mv base.apk tree
    zip -q tree/unsafe.zip "../${PWD##*/}/libchain.so"
    zstd -q chain.o -o tree/module.ko.zst
    gzip -c "$INPUTS/chain.c" >tree/text.gz
    ar qc tree/lib.a chain.o module.o module.o
    head -c 100 tree/base.apk >tree/broken.zip
    run 0 symdex convert --json tree
    assert_equal "$(jq -r '.files[] | "\(.input | sub("\\.\\./.*"; "..")) \(.status)"' "$OUT" | sort)" \
        "tree/$MEMBER converted
tree/broken.zip skipped
tree/lib.a(chain.o) converted
tree/lib.a(module.o) skipped
tree/lib.a(module.o) skipped
tree/module.ko.zst converted
tree/unsafe.zip!/.. skipped"
    run 0 symdex convert tree
    assert_contains "$out" '0 converted, 3 up to date, 4 skipped, 0 failed'
}

test_the_index_of_an_unpacked_file_is_as_private_as_its_container() {
    umask 022
    xz -c libchain.so | tee public.xz >private.xz
    chmod 600 private.xz
    assert_converts public.xz private.xz
    assert_equal "$(stat -c %a public.xz.symdex private.xz.symdex | xargs)" '644 600'
}

test_libzip_is_not_loaded_for_other_inputs() {
    assert_lacks "$(LD_DEBUG=libs symdex lookup libchain.so 0 2>&1)" libzip
}

run_tests "$@"
