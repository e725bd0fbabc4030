#!/bin/bash
# `symdex convert` and the file that is already at its output; permissions; equal build IDs.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

setup_file() {
    build_app app
    build_app other -O0
    objcopy --strip-debug app stripped
    build_app first -Wl,--build-id=0x0123456789abcdef
    build_shifted_app moved_lines -Wl,--build-id=0x0123456789abcdef
    # The same layout and ID, and one different bit of code.
    cp first second
    flip_bit second $(($(readelf -SW first | awk '/ \.text / { sub(/.*PROGBITS/, ""); print "0x" $2 }')))
}

get_statuses() { jq -r '[.files[].status] | join(" ")' <<<"$out"; }

test_a_debug_suffix_does_not_take_the_index_of_another_program() {
    symdex convert app && cp app.symdex before
    cp stripped app && cp other app.debug
    run 0 symdex convert app.debug
    assert_contains "$out" app.debug.symdex
    assert cmp app.symdex before
}

test_a_binary_does_not_take_the_index_of_a_stripped_sibling() {
    mv app app.debug && symdex convert app.debug && cp app.symdex before
    cp stripped app.debug && cp other app
    run 1 symdex convert app
    assert_contains "$err" 'it is the index of app.debug'
    assert cmp app.symdex before
    symdex convert app --force
    refute cmp -s app.symdex before
}

test_a_rebuild_replaces_its_index_despite_a_stale_debug_file() {
    split_debug app app.debug && symdex convert app
    cp other app
    symdex convert app
    symdex convert other
    assert cmp app.symdex other.symdex
}

test_an_incomplete_index_is_not_replaced_by_one_with_fewer_symbols() {
    symdex convert --allow-incomplete stripped -o index && cp index before
    strip stripped
    run 0 symdex convert --allow-incomplete stripped -o index --json
    assert_equal "$(get_statuses)" kept
    assert cmp index before
}

test_a_reduced_index_or_gsym_does_not_replace_the_full_index() {
    symdex convert app && cp app.symdex before
    symdex convert app.symdex --detail=lines -o lines
    run 0 symdex convert lines -o app.symdex --json
    assert_equal "$(get_statuses)" kept
    run 1 symdex convert app.symdex --detail=lines -o app.symdex
    run 1 symdex convert app --gsym -o app.symdex
    run 1 symdex export --gsym lines -o app.symdex
    assert_contains "$err" 'it is an index'
    assert cmp app.symdex before
    symdex convert app.symdex --detail=lines -o app.symdex --force
    assert cmp app.symdex lines
}

test_a_stripped_tree_does_not_succeed_with_its_paths_in_place() {
    mkdir dist && cp app dist && symdex convert dist && cp stripped dist/app
    cp dist/app.symdex full
    for option in --detail=functions "--prefix-map=$TESTDATA=/src"; do
        cp full dist/app.symdex
        run 1 symdex convert -q "$option" dist
        assert_contains "$err" 'dist/app.symdex may hold source paths'
        run 1 symdex convert -q "$option" --allow-incomplete dist
        assert cmp dist/app.symdex full
        symdex convert -q "$option" --force dist
        assert_lacks "$(symdex dump dist/app)" "$TESTDATA"
        assert_contains "$(lookup_frames dist/app "$(get_inlined_address app)")" add
        run 0 symdex convert -q "$option" dist
    done
}

test_an_output_is_no_more_readable_than_its_input() {
    umask 022
    for modes in 700:600 750:640 711:600 555:644; do
        chmod "${modes%:*}" app
        rm -rf store app.symdex app.gsym named reduced exported cached
        symdex export --gsym app -o cached
        symdex convert app && symdex convert app --gsym && symdex convert app --store store
        symdex convert app -o named && symdex convert named --detail=lines -o reduced
        symdex export --gsym named -o exported
        assert_equal "$(stat -c %a app.symdex app.gsym named reduced exported cached \
            "$(get_store_entry store app)" | sort -u)" "${modes#*:}"
    done
}

test_an_output_is_no_more_readable_than_its_debug_file_or_the_replaced_file() {
    umask 022
    symdex convert other && chmod 600 other.symdex && symdex convert other
    split_debug app app.dbg && chmod 640 app.dbg && symdex convert app
    assert_equal "$(stat -c %a other.symdex app.symdex | xargs)" '600 640'
}

test_group_permissions_go_to_the_group_of_the_input() {
    umask 022
    chgrp 12345 app || skip "this user cannot change a file's group"
    chmod 750 app && symdex convert app
    assert_equal "$(stat -c '%a %g' app.symdex)" '640 12345'
}

test_up_to_date_is_confirmed_by_content() {
    mkdir dist && cp first dist/app && symdex convert dist
    cp second dist/app && touch -d 2001-01-01 dist/app
    run 0 symdex convert dist --json
    assert_equal "$(get_statuses)" converted
    touch -d 2000-01-01 dist/app.symdex
    run 0 symdex convert dist --json
    assert_equal "$(get_statuses)" up_to_date
}

test_new_dwarf_with_the_same_code_and_id_is_not_up_to_date() {
    mkdir dist && cp first dist/app && symdex convert dist
    touch -d 2000-01-01 dist/app.symdex && cp moved_lines dist/app
    symdex convert dist
    assert_equal "$(lookup_frames dist/app.symdex "$(get_inlined_address first)")" 'add app.c:5 < work app.c:9'
}

test_two_programs_with_one_id_are_an_error_in_a_store() {
    cp first first_copy
    run 1 symdex convert first first_copy second --store store --json
    assert_equal "$(get_statuses)" 'converted duplicate failed'
    assert_contains "$err" 'second has the build ID of another program, first (the code differs)'
    cp "$(get_store_entry store first)" before
    symdex convert second
    for input in second second.symdex; do
        run 1 symdex convert "$input" --store store
        assert_contains "$err" 'build ID of another program'
    done
    assert cmp "$(get_store_entry store first)" before
    symdex convert second --store store --force
    assert cmp "$(get_store_entry store first)" second.symdex
}

test_a_missing_build_id_is_reported_once() {
    build_app anonymous -Wl,--build-id=none && cp anonymous copy
    run 0 symdex convert anonymous copy app
    assert_equal "$(grep -c -e -Wl,--build-id "$ERR")" 1
    run 0 symdex convert -q anonymous
    assert_equal "$err" ''
}

test_an_output_is_no_more_readable_than_its_dwo_dwp_or_dwz_file() {
    umask 022
    build_app split -gdwarf-4 -gsplit-dwarf
    chmod 640 ./*.dwo && symdex convert split -o from_dwo
    llvm-dwp-22 -e split -o split.dwp && rm ./*.dwo
    chmod 600 split.dwp && symdex convert split --gsym -o from_dwp
    cp app copy && dwz -m common -M "$PWD/common" app copy
    chmod 600 common && symdex convert app -o from_dwz
    assert_equal "$(stat -c %a from_dwo from_dwp from_dwz | xargs)" '640 600 600'
}

test_a_changed_debug_file_is_not_up_to_date() {
    mkdir dist && objcopy --strip-debug first dist/app
    objcopy --only-keep-debug first dwarf && symdex convert dist --debug-file dwarf
    run 0 symdex convert dist --debug-file dwarf --json
    assert_equal "$(get_statuses)" up_to_date
    objcopy --only-keep-debug moved_lines dwarf && touch -d 2001-01-01 dwarf
    run 0 symdex convert dist --debug-file dwarf --json
    assert_equal "$(get_statuses)" converted
    assert_equal "$(lookup_frames dist/app.symdex "$(get_inlined_address first)")" 'add app.c:5 < work app.c:9'
}

test_other_lines_or_names_with_one_id_are_an_error_in_a_store() {
    objcopy --compress-debug-sections first first_compressed
    LC_ALL=C sed 's/add\x00/sum\x00/g' first >renamed
    run 1 symdex convert first first_compressed moved_lines renamed --store store --json
    assert_equal "$(get_statuses)" 'converted duplicate failed failed'
    assert_contains "$err" 'renamed has the build ID of another program, first (the DWARF differs)'
    cp "$(get_store_entry store first)" before
    mkdir dist && cp -p renamed dist
    for input in dist renamed; do
        run 1 symdex convert "$input" --store store
        assert_contains "$err" 'the DWARF differs'
    done
    assert cmp "$(get_store_entry store first)" before
}

test_an_edited_binary_without_dwarf_does_not_replace_its_full_index() {
    symdex convert first -o edited.symdex && cp edited.symdex before
    strip second -o edited
    run 1 symdex convert --allow-incomplete edited
    assert_contains "$err" 'will not replace edited.symdex, which was made from DWARF'
    assert cmp edited.symdex before
    symdex convert --allow-incomplete edited --force
    refute cmp -s edited.symdex before
}

test_an_explicit_output_does_not_take_the_index_of_a_stripped_binary() {
    symdex convert app other && cp app.symdex before && cp stripped app
    for input in other other.symdex; do
        run 1 symdex convert "$input" -o app.symdex
        assert_contains "$err" 'it is the index of app'
    done
    assert cmp app.symdex before
    cp other app.unstripped
    symdex convert app.unstripped -o app.symdex
    assert cmp app.symdex other.symdex
}

test_debug_files_with_one_id_and_other_paths_are_an_error_in_a_store() {
    objcopy --only-keep-debug first first.debug
    LC_ALL=C sed 's/app\.c\x00/ppa.c\x00/g' first >renamed
    objcopy --only-keep-debug renamed renamed.debug
    symdex convert first.debug --store store
    for input in renamed.debug renamed; do
        run 1 symdex convert "$input" --store store
        assert_contains "$err" 'the DWARF differs'
    done
    run 0 symdex convert first --store store
}

test_an_unchanged_tree_is_not_converted_again_for_a_store() {
    mkdir dist && cp first dist/app
    wait_for_timestamp_tick
    symdex convert dist --store store
    local entry inode
    entry=$(get_store_entry store first)
    inode=$(stat -c %i "$entry")
    setfattr -n user.test other || skip 'this file system has no extended attributes'
    run 0 symdex convert dist --store store --json
    assert_equal "$(get_statuses) $(stat -c %i "$entry")" "up_to_date $inode"
}

run_tests "$@"
