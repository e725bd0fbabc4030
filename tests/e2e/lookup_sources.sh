#!/bin/bash
# `--source` shows a file only if it may be the one that was compiled.
. "$(dirname "$0")/lib.sh"

build_app() {
    printf '%s\n' 'int compute(int x)' '{' '    return x * 3;' '}' 'int total = 1;' >app.c
    clang-22 -g -shared -fPIC app.c -o app
}

test_a_file_with_another_md5_is_not_shown() {
    build_app
    run 0 symdex lookup --source app compute
    assert_contains "$out" 'return x * 3'
    sed -i '1i int unrelated;' app.c
    touch -d '1 day ago' app.c
    local options
    for options in compute '--relative-paths compute' '--data total'; do
        # shellcheck disable=SC2086
        run 0 symdex lookup --source app $options
        assert_contains "$out" "no source: the file's MD5 differs"
        assert_lacks "$out" ' | '
    done
    run 0 symdex lookup --source --json app compute
    assert_contains "$out" '"SourceStatus":"changed"'
    assert_lacks "$out" '"Source"'
    run 0 "$COMPAT/llvm-symbolizer" --print-source-context-lines=3 -e app "$(get_symbol_address app compute)"
    assert_lacks "$out" 'int '
    assert_contains "$err" 'MD5 differs'
}

test_a_prefix_map_chooses_the_file_that_is_compared() {
    build_app
    mkdir checkout && cp app.c checkout/
    echo >>app.c
    run 0 symdex lookup --source --prefix-map "$PWD=checkout" app compute
    assert_contains "$out" 'return x * 3'
    assert_lacks "$out" warning
}

test_line_endings_alone_are_no_change() {
    build_app
    sed -i 's/$/\r/' app.c
    run 0 symdex lookup --source app compute
    assert_contains "$out" 'return x * 3'
    clang-22 -g -shared -fPIC app.c -o app
    sed -i 's/\r$//' app.c
    run 0 symdex lookup --source app compute
    assert_contains "$out" 'return x * 3'
    assert_lacks "$out" warning
}

test_equal_relative_paths_keep_their_own_md5() {
    build_app
    mkdir other
    echo 'int other(void) { return 2; }' >other/app.c
    (cd other && clang-22 -g -fPIC -c app.c)
    clang-22 -g -shared -fPIC app.c other/app.o -o app
    run 0 symdex lookup --source --relative-paths app compute
    assert_contains "$out" 'return x * 3'
    run 0 symdex lookup --source --relative-paths app other
    assert_contains "$out" 'MD5 differs'
}

test_without_an_md5_a_newer_file_is_marked() {
    build_app
    clang-22 -gdwarf-4 -shared -fPIC app.c -o app
    symdex convert app
    run 0 symdex lookup --source app compute
    assert_lacks "$out" warning
    touch -d '1 hour ago' app
    run 0 symdex lookup --source app compute
    assert_contains "$out" 'warning: the file is newer than the binary'
    assert_contains "$out" 'return x * 3'
    run 0 symdex lookup --source --json app.symdex compute
    assert_lacks "$out" SourceStatus
    touch -d '1 hour ago' app.symdex
    run 0 symdex lookup --source --json app.symdex compute
    assert_contains "$out" '"SourceStatus":"newer"'
}

run_tests "$@"
