#!/bin/bash
# The installed files, and the recipes in docs/ that use them.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"
. "$(dirname "$0")/lib_docs.sh"

setup_file() {
    # The tree is moved after it is installed, as a package's is.
    DESTDIR=$PWD/staged cmake --install "$BUILD" --prefix /nowhere
    mv staged/nowhere prefix
    cp -r "$TESTDATA/consumer/." .
    gcc -g -O2 -Wl,--build-id "$PWD/app.c" -o sample
}

# use_prefix PREFIX: from now on symdex, its header and its libraries are that tree's.
use_prefix() {
    PREFIX=$(realpath "$1")
    LIBDIR=$(dirname "$(find "$PREFIX" -name libsymdex.so)")
    export PATH=$PREFIX/bin:$PATH PKG_CONFIG_PATH=$LIBDIR/pkgconfig CMAKE_PREFIX_PATH=$PREFIX
    export LD_LIBRARY_PATH=$LIBDIR CC=$BUILD_CC CFLAGS=$BUILD_CFLAGS CXXFLAGS=$BUILD_CFLAGS
    export CXX=g++ CMAKE_GENERATOR=Ninja
    [[ $CC != *clang* ]] || CXX=clang++-22
}

assert_converts_and_looks_up() {
    assert_equal "$(command -v symdex)" "$PREFIX/bin/symdex"
    symdex convert sample
    strip sample -o stripped
    mv sample.symdex stripped.symdex
    assert_equal "$(lookup_frames stripped "$(get_inlined_address sample)")" "$EXPECTED_FRAMES"
    run 0 symdex run -- sh -c 'command -v addr2line'
    assert_equal "$(realpath -s "$out")" "$PREFIX/libexec/symdex/addr2line"
    run 0 "$out" -fe stripped "$(get_inlined_address sample)"
    assert_equal "${out%%$'\n'*}" add
}

# assert_program_converts PROGRAM: one built from convert.c.
assert_program_converts() {
    rm -f converted
    run 0 "$1" sample converted "$(get_inlined_address sample)"
    assert_equal "$out" add
}

assert_consumer_works() {
    refute grep -q '\.debug_info' <(readelf -S out/app)
    assert_equal "$(out/where_c out/app "$(get_inlined_address out/app)")" "$EXPECTED_FRAMES"
    assert_equal "$(out/where_cxx out/app "$(get_inlined_address out/app)")" "$EXPECTED_FRAMES"
    assert_contains "$(readelf -d out/where_c)" libsymdex.so.0
    assert_lacks "$(readelf -d out/where_cxx)" libsymdex
    assert_program_converts out/convert_shared
    assert_program_converts out/convert_static
    assert_lacks "$(readelf -d out/convert_static)" libsymdex
}

test_the_installed_tree_converts_and_looks_up_and_shadows_nothing() {
    use_prefix prefix
    assert_converts_and_looks_up
    assert_equal "$(ls prefix/bin)" symdex
    refute grep -rIlF "$ROOT" prefix
}

test_the_debian_package_converts_and_looks_up() {
    (cd "$BUILD" && cpack -B "$OLDPWD/package")
    run 0 dpkg-deb --field package/symdex_*.deb Depends Recommends
    assert_matches "$out" 'libisal2.*libzstd1.*libdw1'
    dpkg-deb --extract package/symdex_*.deb root
    use_prefix root/usr
    assert_converts_and_looks_up
    assert test -s root/usr/share/man/man1/symdex.1
    assert test -s root/usr/share/bash-completion/completions/symdex
}

test_the_libraries_export_the_header_and_nothing_else() {
    use_prefix prefix
    grep -oP '^SYMDEX_API .*?\Ksymdex_\w+(?=\()' prefix/include/symdex.h | sort >declared
    assert grep -qx symdex_lookup declared
    assert_same_files <(nm -Dj --defined-only "$LIBDIR/libsymdex.so" | grep -v ^SYMDEX_ |
        sed -E 's/@@SYMDEX_0\.[12]$/ versioned/' | sort) <(sed 's/$/ versioned/' declared | sort)
    assert_same_files <(nm -gj --defined-only "$LIBDIR/libsymdex.a" | grep -v ^_ | sort) declared
    run 0 readelf -d "$LIBDIR/libsymdex.so"
    assert_equal "$(grep -oP 'NEEDED.*\[lib\K\w+' <<<"$out" | sort | xargs)" 'c xxhash zstd'
}

test_the_converter_library_exports_one_function_and_never_prints_or_exits() {
    use_prefix prefix
    assert_equal "$(nm -Dj --defined-only "$LIBDIR/libsymdex_convert.so" | grep -v ^SYMDEX_)" \
        symdex_convert_file@@SYMDEX_CONVERT_0.2
    assert_equal "$(nm -gj --defined-only "$LIBDIR/libsymdex_convert.a" | grep -v ^_)" symdex_convert_file
    nm -Duj "$LIBDIR/libsymdex_convert.so" | sed 's/@.*//' >imported
    assert grep -qx pthread_create imported
    assert_equal "$(grep -xE '_?exit|std(out|err)|v?[df]?printf|puts|perror|signal|sigaction|fork|socket' imported || true)" ''
}

test_programs_link_the_converter_library_with_pkg_config() {
    use_prefix prefix
    local flags libraries
    read -ra flags <<<"$CFLAGS -Wall -Wextra -Wpedantic -Werror $(pkg-config --cflags symdex-convert)"
    read -ra libraries <<<"$(pkg-config --libs symdex-convert)"
    "$CC" -std=c99 convert.c "${flags[@]}" "${libraries[@]}" -o c_shared
    "$CXX" -std=c++11 -x c++ convert.c "${flags[@]}" "${libraries[@]}" -o cxx_shared
    read -ra libraries <<<"$(pkg-config --static --libs symdex-convert | sed -E 's/-l(symdex\w*)/-l:lib\1.a/g')"
    "$CC" convert.c "${flags[@]}" "${libraries[@]}" -o c_static
    assert_lacks "$(readelf -d c_static)" libsymdex
    assert_program_converts ./c_shared
    assert_program_converts ./cxx_shared
    assert_program_converts ./c_static
}

test_the_libraries_contain_no_writer_and_no_allocator_that_aborts() {
    use_prefix prefix
    nm -A -g --defined-only "$BUILD/libsymdex_format_archive.a" |
        awk '$1 ~ /:(.*_writer|index_builder|memory)\.c\.o:/ && $3 !~ /^_/ { print $3 }' >excluded
    assert grep -qx table_finish excluded
    assert grep -qx memory_fail excluded
    local library
    for library in libsymdex.so libsymdex.a; do
        nm -j "$LIBDIR/$library" >symbols
        assert grep -qx table_read symbols
        assert_equal "$(grep -Fxf excluded symbols || true)" ''
    done
}

test_c_and_cxx_programs_link_with_pkg_config() {
    use_prefix prefix
    symdex convert sample
    local shared static program
    read -ra shared <<<"$CFLAGS -Wall -Wextra -Wpedantic -Werror $(pkg-config --cflags --libs symdex)"
    read -ra static <<<"$CFLAGS $(pkg-config --cflags symdex) -Wl,-Bstatic $(pkg-config --static --libs symdex)"
    "$CC" -std=c99 where.c "${shared[@]}" -o c_shared
    "$CXX" -std=c++11 where.cc "${shared[@]}" -o cxx_shared
    "$CC" where.c "${static[@]}" -Wl,-Bdynamic -o c_static
    assert_lacks "$(readelf -d c_static)" libsymdex
    for program in c_shared cxx_shared c_static; do
        assert_equal "$("./$program" sample "$(get_inlined_address sample)")" "$EXPECTED_FRAMES"
    done
}

test_c_and_cxx_programs_link_with_find_package() {
    use_prefix prefix
    cmake -B out -DCMAKE_BUILD_TYPE=Release
    cmake --build out
    assert_consumer_works
}

test_fetch_content_builds_symdex_from_a_git_url() {
    [[ -z $SANITIZED ]] || skip "it makes a build of its own, which the release run covers"
    mkdir origin
    cp -r "$ROOT"/{CMakeLists.txt,format,convert,query,tools} origin
    git -C origin init -q
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm Sources
    # Optimization is most of the build's time, so the test checks the flag and then overrides it.
    printf '#!/bin/sh\nexec "$@" -O0\n' >launcher && chmod +x launcher
    cmake -B out -G Ninja -DSYMDEX_GIT="file://$PWD/origin" -DCMAKE_C_COMPILER_LAUNCHER="$PWD/launcher"
    assert grep -qE -- ' -O2 .*/convert/convert\.c$' <(ninja -C out -t commands)
    cmake --build out
    assert_consumer_works
}

test_add_index_embeds_and_stores_and_follows_each_link() {
    use_prefix prefix
    cmake -B out -DAPP_INDEX="EMBED;STORE;$PWD/store;OPTIONS;--detail=lines"
    cmake --build out --target app
    sed -i '1i /* a new first line */' app.c
    cmake --build out --target app
    local id
    id=$(symdex info --json out/app.symdex | jq -r 'select(.detail == "lines").id')
    assert_same_files "store/buildid/$id/section/.symdex" out/app.symdex
    cp out/app alone
    assert_equal "$(lookup_frames alone "$(get_inlined_address alone)")" 'add app.c:5 < work app.c:9'
    cmake --build out --target clean
    refute test -e out/app.symdex
}

test_add_index_rejects_a_static_library() {
    use_prefix prefix
    printf 'add_library(parts STATIC app.c)\nsymdex_add_index(parts)\n' >>CMakeLists.txt
    run 1 cmake -B out
    assert_contains "$err" 'parts is a STATIC_LIBRARY'
}

test_the_cmake_and_ci_recipes_fill_a_store() {
    use_prefix prefix
    { echo 'cmake_minimum_required(VERSION 4.4)' && echo 'project(recipe C)' &&
        extract_example shipping.md CMake cmake; } >CMakeLists.txt
    STORE=$PWD/store bash -eu <(extract_example shipping.md 'A CI job' sh)
    local address id
    address=$(get_inlined_address build/app)
    id=$(get_build_id dist/bin/app)
    rm -r build dist
    run 0 env SYMDEX_PATH=store symdex lookup --build-id "$id" "$address"
    assert_matches "$out" 'add .*app.c:4.*work .*app.c:8'
}

test_the_make_recipe_leaves_a_stripped_binary_and_its_sidecar() {
    use_prefix prefix
    extract_example shipping.md Make make >Makefile
    make
    refute grep -q '\.debug_info' <(readelf -S app)
    assert_equal "$(lookup_frames app "$(get_inlined_address app)")" "$EXPECTED_FRAMES"
    assert make --question
}

test_the_embedding_recipe_needs_no_other_file() {
    use_prefix prefix
    cp sample app
    bash -eu <(extract_example shipping.md 'Embedding the index' sh)
    mv app alone
    rm app.symdex
    assert_equal "$(lookup_frames alone "$(get_inlined_address sample)")" "$EXPECTED_FRAMES"
}

# build_library_example HEADING [PACKAGE]: builds it as `example`.
build_library_example() {
    use_prefix prefix
    local flags
    read -ra flags <<<"$CFLAGS -Wall -Wextra -Werror $(pkg-config --cflags --libs "${2:-symdex}")"
    extract_example library.md "$1" c >example.c
    "$CC" -g example.c "${flags[@]}" -o example
}

test_the_library_guide_looks_up_an_address() {
    build_library_example 'Looking up an address'
    run 1 ./example sample 0
    assert_contains "$err" sample
    symdex convert sample
    run 0 ./example sample "$(get_inlined_address sample)"
    assert_matches "$out" $'^add at .*app.c:4:[0-9]+ \\(inlined\\)\nwork at .*app.c:8:3$'
}

test_the_library_guide_finds_a_symbol_by_build_id() {
    build_library_example 'Options, build IDs and symbols'
    gcc -g -Wl,--build-id=0x0123456789abcdef app.c -o app
    symdex convert app --store symbols
    run 0 ./example
    assert_equal "$out" "total: 4 bytes at $(get_symbol_address app total), declared on line 1"
}

test_the_library_guide_looks_up_a_batch() {
    build_library_example 'Many addresses'
    symdex convert sample
    local address
    address=$(get_inlined_address sample)
    run 0 ./example sample "$address" 0
    assert_equal "$(sort <<<"$out")" "$(printf '0x0: ??\n0x%x: add' "$address")"
}

test_the_library_guide_walks_an_index() {
    build_library_example 'Walking an index'
    symdex convert sample
    run 0 ./example sample
    local expected=0 start end
    while read -r start end; do
        expected=$((expected + end - start))
    done < <(symdex dump --json sample | jq -r '.inlined[] | select(.depth == 1).ranges[] | join(" ")')
    assert test "$expected" -gt 0
    assert_equal "$out" "$expected bytes of inlined code"
}

test_the_library_guide_converts() {
    build_library_example Converting symdex-convert
    run 0 ./example sample index
    assert_matches "$out" $'\n100%$'
    symdex convert sample
    assert cmp sample.symdex index
}

# assert_language_example_works BLOCK_NUMBER: of the commands under the guide's heading.
assert_language_example_works() {
    [[ -z $SANITIZED ]] || skip "the host program has no sanitizer runtime"
    use_prefix prefix
    cp prefix/share/doc/symdex/docs/examples/where.* .
    extract_example library.md 'Python, Go and Rust' sh "$1" >commands
    run 0 env GOFLAGS= BINARY=sample ADDRESS="$(get_inlined_address sample)" sh commands
    assert_matches "$out" $'^add at .*app.c:4\nwork at .*app.c:8$'
    sed -i 's/.*&& //' commands
    run 1 env BINARY=missing ADDRESS=0 sh commands
    assert_equal "$err" 'cannot open missing: No such file or directory'
}

test_the_python_example_converts_and_looks_up() {
    assert_language_example_works 1
}

test_the_go_example_converts_and_looks_up() {
    assert_language_example_works 2
}

test_the_rust_example_converts_and_looks_up() {
    assert_language_example_works 3
}

list_commands() {
    symdex --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p'
}

test_each_command_has_a_manual_page_with_every_word_of_its_help() {
    local command page word
    assert_contains "$(list_commands)" addr2line
    for command in '' $(list_commands); do
        page=prefix/share/man/man1/symdex${command:+-$command}.1
        run 0 groff -man -ww -Tascii -P-cbou -rLL=4000n "$page"
        assert_equal "$err" ''
        assert_contains "$out" "symdex${command:+-$command} - "
        while read -r word; do
            assert_contains "$out" "$word"
        done < <(symdex ${command:+"$command"} --help | sed -E '/^[A-Z][A-Za-z ]*:$/d; s/^(Usage|   or)://' | tr -s ' ' '\n')
    done
}

# list_completions WORD...: what bash would offer for the last word.
list_completions() {
    local COMP_WORDS=(symdex "$@") COMP_CWORD=$# COMPREPLY
    # shellcheck source=/dev/null
    . prefix/share/bash-completion/completions/symdex
    _symdex symdex || true
    echo "${COMPREPLY[*]}"
}

test_bash_completes_commands_options_and_their_values() {
    assert_equal "$(list_completions '')" "$(list_commands | xargs)"
    assert_equal "$(list_completions ver)" verify
    assert_equal "$(list_completions --v)" --version
    assert_equal "$(list_completions help du)" dump
    assert_equal "$(list_completions dump --no-)" '--no-lines --no-inlines --no-demangle --no-debuginfod'
    assert_equal "$(list_completions verify app --ag)" --against=
    assert_equal "$(list_completions convert --detail =)" 'full lines functions'
    assert_equal "$(list_completions convert --detail = f)" 'full functions'
    assert_equal "$(list_completions convert --detail l)" lines
    assert_equal "$(list_completions lookup --color = a)" 'auto always'
    assert_equal "$(list_completions lookup --color a)" ''
    assert_equal "$(list_completions llvm-symbolizer --skip)" --skip-line-zero
}

run_tests "$@"
