#!/bin/bash
# symdex_convert_file: its options, its errors and its output file.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

CONVERT_FILE=$PROGRAMS/convert_file

setup_file() {
    build_app app
    symdex convert -q app -o expected
}

# assert_converts EXPECTED_INDEX ARGUMENT...: the output is added to the arguments.
assert_converts() {
    run 0 "$CONVERT_FILE" "${@:2}" index
    assert_matches "$out" '^no error'
    assert_equal "$err" ''
    assert cmp "$1" index
}

# assert_rejects REGEX ARGUMENT...: the call fails, prints nothing, and keeps the earlier output.
assert_rejects() {
    echo old >index
    run 0 "$CONVERT_FILE" "${@:2}" index
    assert_matches "$out" "$1"
    assert_equal "$err$(<index)" old
}

test_the_index_has_the_bytes_of_the_command() {
    assert_converts expected app
    assert_converts expected --threads 4000000000 --max-memory $((8 << 20)) app
    symdex convert -q app -o reduced --detail=lines --prefix-map /=/a --prefix-map "$TESTDATA/=src"
    assert_converts reduced --detail 1 --prefix-map /=/a --prefix-map "$TESTDATA/=src" app
}

test_a_compressed_input_is_unpacked_in_the_temporary_directory() {
    gzip app
    TMPDIR=missing assert_converts expected --temporary-directory . app.gz
    assert_rejects 'cannot create a temporary file for app.gz in missing' --temporary-directory missing app.gz
}

test_debug_files_are_found_through_the_options() {
    split_debug app app.debug
    symdex convert -q app -o separate
    local id
    id=$(get_build_id app)
    mkdir -p "debug/.build-id/${id:0:2}"
    mv app.debug "debug/.build-id/${id:0:2}/${id:2}.debug"
    assert_rejects '^not found.*app.debug is missing' app
    assert_converts separate --debug-directories missing:debug app
    assert_converts separate --debug-file debug/.build-id/*/* app
}

test_a_missing_dwo_fails_or_warns_unless_a_package_is_given() {
    clang-22 -g -O2 -gsplit-dwarf -Wl,--build-id "$TESTDATA/consumer/app.c" -o split
    llvm-dwp-22 -e split -o package
    symdex convert -q split
    rm ./*.dwo
    assert_converts split.symdex --dwp package split
    assert_rejects '^not found.*split DWARF.* is missing' split
    run 0 "$CONVERT_FILE" --flags 1 split index
    assert_matches "$out" $'^warning: split: its split DWARF.* is missing.*\nno error'
}

test_arch_selects_a_slice() {
    build_macho arm64 arm
    build_macho x86_64 intel
    llvm-lipo-22 -create {arm,intel}.dSYM/Contents/Resources/DWARF/* -output universal
    symdex convert -q universal
    assert_converts universal.arm64.symdex --arch arm64 universal
    assert_converts universal.x86_64.symdex --arch x86_64 universal
}

test_each_cause_has_its_status() {
    assert_rejects '^a file cannot be read or written.*cannot open missing' missing
    assert_rejects '^the file is neither.*expected is a symdex index' expected
    assert_rejects '^a limit was exceeded.*at least 8 MiB' --max-memory 1000000 app
    head -c 200 app >truncated
    assert_rejects '^the input is malformed.*truncated' truncated
    assert_rejects '^an argument.*size is not set' --size 0 app
    assert_rejects '^an argument.*unknown flags: 0x2' --flags 2 app
    assert_rejects '^an argument.*detail is 3' --detail 3 app
    assert_rejects '^an argument.*prefix_maps\[1\] is =b, not OLD=NEW' --prefix-map a=b --prefix-map =b app
}

test_a_binary_is_not_replaced() {
    cp app other
    run 0 "$CONVERT_FILE" app app app other
    assert_matches "$out" 'will not write app: it is the input.*will not write other: it is a binary'
    assert cmp app other
}

test_a_dash_is_a_file_name() {
    run 0 "$CONVERT_FILE" app -
    assert cmp expected ./-
    cp app ./-
    assert_converts expected -
}

test_the_output_is_no_more_readable_than_any_input() {
    umask 022
    build_app other -gsplit-dwarf
    build_app third
    dwz -m shared.debug app third
    split_debug app app.debug
    gzip -k app.debug
    local private input
    while read -r private input; do
        chmod 600 "$private"
        rm -f index
        run 0 "$CONVERT_FILE" "$input" index
        assert_equal "$private $(stat -c %a index)" "$private 600"
        chmod 644 "$private"
    done <<END
app app
app.debug app
shared.debug app
app.debug.gz app.debug.gz
$(echo ./*.dwo) other
END
    rm index
    run 0 "$CONVERT_FILE" app index
    assert_equal "$(stat -c %a index)" 644
}

test_a_file_size_limit_is_an_error() {
    "$BUILD/tools/bench/generate" input none units=100 functions=5 rows=2000 >/dev/null
    ulimit -f 8
    assert_rejects 'temporary file in \. .*File too large' --max-memory $((8 << 20)) \
        --temporary-directory . input
    assert_rejects 'cannot write index: File too large' input
}

test_a_closed_pipe_is_an_error() {
    "$BUILD/tools/bench/generate" input none units=200 functions=100 >/dev/null
    mkfifo pipe
    head -c 1 pipe >/dev/null &
    run 0 "$CONVERT_FILE" input pipe
    assert_contains "$out" 'cannot write pipe: Broken pipe'
}

run_tests "$@"
