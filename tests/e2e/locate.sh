#!/bin/bash
# Where the library finds an index.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

setup_file() {
    build_app whole
    build_app other
    get_inlined_address whole >address
    objcopy --strip-debug whole app
    symdex convert whole -o full
    symdex convert whole --detail=lines -o lines
    symdex convert whole --detail=functions -o functions
    symdex convert other -o stale
}

run_locate() {
    "$PROGRAMS/locate" "$1" "$(<address)"
}

# install_file FILE PATH
install_file() {
    install -D "$1" "$2"
}

test_the_search_paths_are_tried_in_order() {
    local id places
    id=$(get_build_id app)
    export SYMDEX_PATH=:absent:first:second DEBUG_DIRECTORIES=debug
    objcopy --add-section .symdex=full app
    places=(app.symdex app "debug/.build-id/${id:0:2}/${id:2}.symdex" .debug/app.symdex
        "$(get_store_entry first app)" "$(get_store_entry second app)")
    for path in "${places[@]}"; do [[ $path == app ]] || install_file full "$path"; done
    for path in "${places[@]}"; do
        assert_equal "$(run_locate app)" "$path: add:4"
        if [[ $path == app ]]; then objcopy --remove-section .symdex app; else rm "$path"; fi
    done
    run 1 run_locate app
    assert_contains "$out" 'app has no index; run'
}

test_an_index_beside_its_binary_opens_two_files_and_probes_no_other() {
    cp full app.symdex
    run_traced -e trace=%file "$PROGRAMS/locate" app "$(<address)"
    sed -i '/\.gcda"/d' trace # where a build for coverage keeps its counts
    assert_equal "$(sed -n '/openat.*"app"/,$p' trace | grep -o '"[^"]\+"' | xargs)" 'app app.symdex'
}

test_a_link_resolves_to_its_targets_index() {
    mkdir bin && ln -s ../app bin/link
    cp full app.symdex
    assert_equal "$(run_locate bin/link)" "$(realpath app.symdex): add:4"
}

test_a_copy_in_perfs_cache_resolves_to_the_original() {
    local id copy
    id=$(get_build_id app) copy=home/.debug$(realpath app)/$id
    install_file app "$copy/elf"
    mkdir -p "home/.debug/.build-id/${id:0:2}"
    ln -sr "$copy" "home/.debug/.build-id/${id:0:2}/${id:2}"
    cp full app.symdex
    assert_equal "$(run_locate "home/.debug/.build-id/${id:0:2}/${id:2}/elf")" "$(realpath app.symdex): add:4"
}

test_a_build_id_finds_a_store_or_the_index_of_a_debug_file() {
    local id
    id=$(get_build_id app)
    run 1 run_locate "$id"
    assert_contains "$out" "no index of build $id"
    install_file full "$(get_store_entry store app)"
    assert_equal "$(SYMDEX_PATH=store run_locate "$id")" "$(get_store_entry store app): add:4"
    objcopy --only-keep-debug whole elsewhere.debug
    symdex convert elsewhere.debug
    mkdir -p "debug/.build-id/${id:0:2}"
    ln -sr elsewhere.debug "debug/.build-id/${id:0:2}/${id:2}.debug"
    assert_equal "$(DEBUG_DIRECTORIES=debug run_locate "$id")" \
        "$(realpath elsewhere.symdex): add:4 (no file offsets)"
}

test_the_binary_supplies_its_file_offsets_to_the_index_of_its_debug_file() {
    objcopy --only-keep-debug whole app.debug
    symdex convert app.debug
    assert_equal "$(run_locate app.symdex)" 'app.symdex: add:4 (no file offsets)'
    assert_equal "$(run_locate app)" 'app.symdex: add:4'
}

test_a_stale_index_gets_one_warning_and_the_search_continues() {
    local message
    message="app.symdex was made from build $(get_build_id other | cut -c-8), but app is build"
    cp stale app.symdex
    run 1 run_locate app
    assert_contains "$out" "another build: $message"
    install_file full "$(get_store_entry store app)"
    SYMDEX_PATH=store run 0 run_locate app
    assert_equal "$(grep -c "^warning: $message" <<<"$out")" 1
    assert_contains "$out" "$(get_store_entry store app): add:4"
}

test_a_store_is_not_trusted_to_hold_the_right_build() {
    install_file stale "$(get_store_entry store app)"
    SYMDEX_PATH=store run 1 run_locate "$(get_build_id app)"
    assert_contains "$out" 'another build'
}

test_a_non_index_with_an_indexs_name_is_skipped() {
    install_file full "$(get_store_entry store app)"
    for make in 'touch' 'mkfifo' 'mkdir' 'cp app' 'cp address'; do
        $make app.symdex
        SYMDEX_PATH=store run 0 run_locate app
        assert_matches "$out" '^warning: .*app\.symdex.*add:4$'
        rm -r app.symdex
    done
    head -c -1 full >app.symdex
    run 1 run_locate app
    assert_contains "$out" 'app.symdex is damaged'
}

test_a_reduced_index_is_used_only_if_there_is_no_more_detailed_one() {
    export SYMDEX_PATH=first:second
    symdex convert --allow-incomplete app
    assert_equal "$(run_locate app)" 'app.symdex: work:0'
    install_file functions "$(get_store_entry first app)"
    assert_equal "$(run_locate app)" "$(get_store_entry first app): add:0"
    install_file lines "$(get_store_entry second app)"
    assert_equal "$(run_locate app)" "$(get_store_entry second app): add:4"
}

test_without_a_build_id_stripping_keeps_the_index_and_a_comment_does_not() {
    build_app plain -Wl,--build-id=none
    get_inlined_address plain >address
    symdex convert plain
    strip plain
    assert_equal "$(run_locate plain)" 'plain.symdex: add:4'
    build_shifted_app plain -Wl,--build-id=none
    run 1 run_locate plain
    assert_contains "$out" 'plain.symdex was made from another build of plain'
    build_app plain -Wl,--build-id=none -O1 -s
    run 1 run_locate plain
}

test_a_dsym_and_the_application_around_a_binary_resolve_to_one_index() {
    build_macho arm64 Tool
    get_inlined_address Tool >address
    install_file Tool Tool.app/Contents/MacOS/Tool
    mv Tool.dSYM Tool.app.dSYM
    symdex convert Tool.app.dSYM
    for path in Tool.app/Contents/MacOS/Tool Tool.app.dSYM{,/,/Contents/Resources/DWARF/Tool}; do
        assert_contains "$(run_locate "$path")" 'Tool.app.symdex: add:4'
    done
}

test_each_allocation_of_the_library_may_fail() {
    local count
    cp functions app.symdex
    install_file full "$(get_store_entry store app)"
    for preload in '' --preload; do
        for ((count = 1; ; count++)); do
            rm -f allocation-failed
            out=$(FAIL_ALLOCATION=$count SYMDEX_PATH=store "$BUILD/tests/faults/locate" ${preload:+"$preload"} \
                app "$(<address)") || assert_contains "$out" memory
            [[ $out == *memory* ]] || assert_equal "$out" "$(get_store_entry store app): add:4"
            [[ -e allocation-failed ]] || break
        done
        assert test "$count" -gt 10
    done
}

run_tests "$@"
