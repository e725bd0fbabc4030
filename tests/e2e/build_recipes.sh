#!/bin/bash
# The recipes of docs/shipping.md for Cargo, Go and Meson, and what `symdex_add_index` does at install.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"
. "$(dirname "$0")/lib_docs.sh"

# assert_stripped_with_sidecar BINARY SYMBOL SOURCE_FILE
assert_stripped_with_sidecar() {
    assert_lacks "$(readelf -SW "$1")" .symtab
    assert_equal "$(symdex info --json "$1.symdex" | jq -r .id)" "$(get_build_id "$1")"
    assert_contains "$(symdex lookup "$1" "$2")" "$3:"
}

test_the_cargo_recipe_leaves_a_stripped_binary_and_its_sidecar() {
    export PATH=$BUILD:/usr/bin:$PATH CARGO_HOME=$PWD/cargo CARGO_NET_OFFLINE=true
    mkdir src
    printf '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n' >Cargo.toml
    echo '#[no_mangle] #[inline(never)] fn work() { std::process::exit(0) } fn main() { work() }' >src/main.rs
    bash -eu <(extract_example shipping.md Cargo sh)
    assert_stripped_with_sidecar target/release/app work src/main.rs
}

test_the_go_recipe_leaves_a_stripped_binary_and_its_sidecar() {
    cp "$TESTDATA/inputs/chain.go" .
    echo 'module app' >go.mod
    GOCACHE=$BUILD/tests/go-cache GOFLAGS='' bash -eu <(extract_example shipping.md Go sh)
    assert_stripped_with_sidecar app main.main chain.go
}

test_the_meson_recipe_installs_a_stripped_binary_and_its_sidecar() {
    cp "$TESTDATA/consumer/app.c" .
    extract_example shipping.md Meson meson >meson.build
    meson setup out --prefix "$PWD/dist"
    meson install -C out
    rm -r out
    assert_stripped_with_sidecar dist/bin/app work app.c
}

# configure_cmake_project INDEX_ARGUMENTS CMAKE_OPTION...: calls symdex_add_index from a function.
configure_cmake_project() {
    cp "$TESTDATA/consumer/app.c" .
    cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 4.4)
project(recipe C)
include("$ROOT/tools/cmake/symdex-add-index.cmake")
function(add_program name)
  add_executable(\${name} app.c)
  symdex_add_index(\${name} $1)
endfunction()
add_program(app)
add_program(second)
install(TARGETS app)
EOF
    cmake -B 'out dir' -G Ninja -DCMAKE_BUILD_TYPE=Release -DSYMDEX_EXECUTABLE="$BUILD/symdex" "${@:2}"
}

test_an_embedded_index_survives_an_install_with_each_strip() {
    local strip
    for strip in llvm-strip-22 strip eu-strip; do
        configure_cmake_project EMBED -DCMAKE_C_COMPILER=clang-22 -DCMAKE_STRIP="$(command -v "$strip")"
        cmake --build 'out dir' --target app
        cmake --install 'out dir' --strip --prefix "$PWD/dist-$strip"
        assert_lacks "$(readelf -SW dist-"$strip"/bin/app)" .symtab
        assert_equal "$(lookup_frames dist-"$strip"/bin/app "$(get_inlined_address 'out dir/app')")" \
            "$EXPECTED_FRAMES"
    done
}

test_strip_leaves_the_empty_line_table_that_perf_looks_for() {
    local compiler
    for compiler in gcc clang-22; do
        rm -rf 'out dir'
        configure_cmake_project STRIP -DCMAKE_C_COMPILER="$compiler"
        cmake --build 'out dir' --target app
        assert_equal "$(size -A 'out dir/app' | awk '/^\.debug/ { print $1, $2 }')" '.debug_line 0'
        assert_equal "$(lookup_frames 'out dir/app' "$(get_inlined_address 'out dir/app')")" "$EXPECTED_FRAMES"
    done
}

run_tests "$@"
