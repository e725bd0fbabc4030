#!/bin/bash
# `symdex convert`: outputs, trees and stores.
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/lib_builds.sh"

setup_file() {
    build_app app
    build_app other
    build_app anonymous -Wl,--build-id=none
    objcopy --strip-debug app stripped
    get_inlined_address app >address
}

get_address() { cat address; }

# get_statuses: the summary in $out, as "input=status ...".
get_statuses() {
    jq -r '[.files[] | "\(.input)=\(.status)"] | sort | join(" ")' <<<"$out"
}

test_one_file_ends_with_one_line_of_size_and_time() {
    run 0 symdex convert app
    assert_matches "$out" '^app\.symdex: [0-9.]+ (bytes|kB) in [0-9.]+ s$'
    assert_equal "$err" ''
    rm app
    assert_equal "$(lookup_frames app.symdex "$(get_address)")" "$EXPECTED_FRAMES"
}

test_quiet_prints_nothing() {
    run 0 symdex convert -q app other
    assert_equal "$out$err" ''
    assert test -s other.symdex
}

test_the_output_follows_the_umask() {
    (umask 027 && symdex convert app)
    assert_equal "$(stat -c %a app.symdex)" 640
}

test_a_debug_file_is_named_after_its_binary() {
    objcopy --only-keep-debug app stripped.debug
    symdex convert stripped.debug
    assert_equal "$(lookup_frames stripped.symdex "$(get_address)")" "$EXPECTED_FRAMES"
}

test_standard_output_gets_only_the_index() {
    symdex convert app
    symdex convert app -o - | cmp - app.symdex
    ln -s /proc/self/fd/1 stdout
    symdex convert app -o stdout >redirected
    assert cmp redirected app.symdex
}

test_a_pipe_is_written_and_not_replaced() {
    mkfifo pipe
    cat pipe >received &
    symdex convert app -o pipe
    wait
    assert test -p pipe
    assert_equal "$(lookup_frames received "$(get_address)")" "$EXPECTED_FRAMES"
}

test_a_symlink_does_not_redirect_the_output() {
    echo precious >elsewhere
    ln -s elsewhere app.symdex
    symdex convert app
    assert_equal "$(<elsewhere)" precious
    refute test -L app.symdex
}

test_no_binary_is_overwritten_by_any_name() {
    cp app before
    ln app hard
    ln -s app soft
    for output in app ./app hard soft; do
        run 1 symdex convert app -o "$output"
        assert_contains "$err" 'it is the input'
    done
    run 1 symdex convert other -o app
    assert_contains "$err" 'it is a binary'
    mv other real.symdex && ln -s real.symdex real
    run 1 symdex convert real
    assert_contains "$err" 'it is the input'
    assert cmp app before
}

test_an_output_that_cannot_be_made_is_named() {
    run 1 symdex convert app -o absent/app.symdex
    assert_contains "$err" 'cannot write absent/app.symdex: No such file'
    mkdir directory app.symdex
    run 1 symdex convert app -o directory
    assert_contains "$err" 'Is a directory'
    run 1 symdex convert app
    assert_contains "$err" 'Is a directory'
    assert_equal "$(find . -name '*.tmp')" ''
}

test_wrong_usage_is_status_2() {
    for arguments in '' 'app other -o x' '. -o x' 'app -o x --store s' 'app --gsym --store s' \
        'app -j0' 'app -jmany' 'app --detail=some' 'app --prefix-map x' 'app --store='; do
        # shellcheck disable=SC2086
        run 2 symdex convert $arguments
    done
    assert_equal "$(find . -name '*.symdex')" ''
}

test_the_error_for_a_non_binary_names_its_file_type() {
    : >empty
    head -c 3000 app >truncated
    head -c 20 app >stub
    { printf MZ && head -c 58 /dev/zero && printf '\100\0\0\0'; } >pe
    printf 'Microsoft C/C++ MSF 7.00\r\n' >pdb
    printf '\0asm\1\0\0\0' >wasm
    printf '\312\376\272\276\0\0\0\075' >class
    ar rc archive "$TESTDATA/example.c"
    cp app core && printf '\4' | dd of=core bs=1 seek=16 conv=notrunc status=none
    mkfifo pipe
    symdex convert app -o index
    while read -r file words; do
        run 1 symdex convert "$file"
        assert_contains "$err" "$words"
        refute test -e "$file.symdex"
    done <<-'END'
		empty empty is empty
		truncated truncated is truncated: the section table
		stub stub is truncated: the ELF header
		pe pe is truncated: the COFF file header
		pdb a Windows PDB file
		wasm wasm: no DWARF
		class not an ELF, Mach-O, PE or WebAssembly file
		archive an archive
		core a core file
		pipe not a regular file
		index a symdex index
		absent No such file
	END
}

test_a_binary_stripped_too_early_fails_and_leaves_the_index() {
    symdex convert app
    cp app.symdex before
    cp stripped app
    run 1 symdex convert app
    assert_contains "$err" 'no DWARF'
    assert cmp app.symdex before
    run 0 symdex convert --allow-incomplete app
    assert_contains "$out" kept
    assert cmp app.symdex before
    run 0 symdex convert --allow-incomplete --force app
    assert_contains "$out" '(incomplete)'
    assert_contains "$err" 'warning'
}

test_detail_and_prefix_maps_reach_the_index() {
    symdex convert app --detail=functions -o functions
    assert_equal "$(lookup_frames functions "$(get_address)")" 'add < work'
    symdex convert app --prefix-map "$TESTDATA=/nowhere" --prefix-map "$TESTDATA/consumer=/src"
    assert_contains "$(symdex lookup app "$(get_address)")" ' /src/app.c:4'
}

test_gsym_is_what_export_writes() {
    symdex convert --gsym app
    refute test -e app.symdex
    symdex convert app
    symdex export --gsym app.symdex -o exported
    assert cmp app.gsym exported
}

test_each_slice_of_a_universal_file_gets_an_index() {
    build_macho arm64 arm && build_macho x86_64 intel
    llvm-lipo-22 -create arm intel -output fat
    mkdir -p fat.dSYM/Contents/Resources/DWARF
    llvm-lipo-22 -create {arm,intel}.dSYM/Contents/Resources/DWARF/* \
        -output fat.dSYM/Contents/Resources/DWARF/fat
    symdex convert fat.dSYM/
    assert_equal "$(echo fat*.symdex)" 'fat.arm64.symdex fat.x86_64.symdex'
    rm fat*.symdex
    symdex convert fat --arch AArch64
    assert_equal "$(echo fat*.symdex)" fat.arm64.symdex
    run 2 symdex convert fat -o one
    run 1 symdex convert fat --arch ppc
    assert_matches "$err" 'no ppc slice; choose one of .*arm64'
    symdex convert fat
    rm -r ./*.dSYM
    assert_equal "$(lookup_frames fat "$(get_inlined_address arm)" --arch arm64)" "$EXPECTED_FRAMES"
    assert_equal "$(lookup_frames fat "$(get_inlined_address intel)" --arch x86_64)" "$EXPECTED_FRAMES"
}

test_progress_shows_only_on_a_terminal_and_is_erased() {
    export TERM=xterm MOCK_CLOCK_STEP=1
    local command=("${WITH_MOCK_CLOCK[@]}" symdex convert app)
    SHELL=$BASH script -qec "${command[*]@Q}" /dev/null >screen
    assert_matches "$(<screen)" $'% converting app.*\r\033\\[Kapp.symdex: '
    assert_lacks "$("${command[@]}" 2>&1)" converting
}

# ---- Many inputs ----

test_a_tree_continues_after_a_failure_and_accounts_for_each_binary() {
    mkdir -p tree/deep/er
    cp app stripped tree && cp other tree/deep/er
    head -c 3000 app >tree/broken
    echo text >tree/README && printf MZ >tree/tool.exe && mkfifo tree/pipe
    ln -s .. tree/deep/loop && ln -s app tree/link
    gcc -g -gsplit-dwarf -c "$TESTDATA/consumer/app.c" -o split.o && mv split.dwo tree
    run 1 symdex convert tree/ --json
    assert_equal "$(get_statuses)" \
        'tree/app=converted tree/broken=failed tree/deep/er/other=converted tree/stripped=skipped'
    assert_equal "$(jq -c '[.converted, .skipped, .failed, .ignored]' <<<"$out")" '[2,1,1,3]'
    assert_contains "$err" 'tree/broken is truncated'
    rm tree/broken
    run 0 symdex convert tree
    assert_contains "$out" 'tree/stripped: skipped, no DWARF'
    assert_contains "$out" '0 converted, 2 up to date, 1 skipped, 0 failed'
    run 1 symdex convert tree tree/stripped
}

test_a_tree_fails_where_dwarf_exists_but_cannot_be_used() {
    mkdir tree
    objcopy --only-keep-debug app tree/app.dbg
    objcopy --strip-debug --add-gnu-debuglink=tree/app.dbg app tree/app
    rm tree/app.dbg
    run 0 symdex convert tree --json
    assert_equal "$(get_statuses)" tree/app=skipped
    objcopy --only-keep-debug other tree/app.dbg
    build_macho arm64 tree/mac
    rm -r tree/mac.dSYM
    run 1 symdex convert tree --json
    assert_matches "$(get_statuses)" 'tree/app=failed .*tree/mac=failed'
    assert_contains "$err" 'tree/app.dbg is from another build'
    assert_contains "$err" 'run dsymutil'
}

test_a_tree_is_reconverted_where_anything_changed() {
    mkdir tree && cp app other anonymous tree
    symdex convert tree
    build_shifted_app tree/anonymous -Wl,--build-id=none
    flip_bit tree/other.symdex $(($(stat -c %s tree/other.symdex) - 1))
    run 0 symdex convert tree --json
    assert_equal "$(get_statuses)" 'tree/anonymous=converted tree/app=up_to_date tree/other=converted'
    for option in --force --detail=lines --detail=full --prefix-map=/a=/b; do
        run 0 symdex convert tree "$option"
        assert_contains "$out" '3 converted'
    done
}

test_an_index_with_prefix_maps_is_not_up_to_date_without_them() {
    mkdir tree && cp app tree
    symdex convert tree --prefix-map "$TESTDATA=/mapped"
    assert_contains "$(symdex info tree/app)" --prefix-map
    assert_equal "$(symdex info --json tree/app | jq .prefix_maps)" true
    symdex convert tree
    assert_equal "$(symdex info --json tree/app | jq .prefix_maps)" false
    assert_contains "$(symdex lookup tree/app "$(get_address)")" "$TESTDATA/consumer/app.c:4"
}

test_prefix_maps_leave_no_trace_of_the_old_directory() {
    symdex convert app --prefix-map /one=/src -o one
    symdex convert app --prefix-map /two=/src -o two
    assert cmp one two
}

test_a_stripped_tree_keeps_its_indexes() {
    mkdir tree && cp app tree
    symdex convert tree --detail=lines
    cp stripped tree/app
    run 0 symdex convert tree --allow-incomplete --json
    assert_equal "$(get_statuses)" tree/app=kept
    assert_equal "$(lookup_frames tree/app "$(get_address)")" "$EXPECTED_FRAMES"
}

test_a_binary_and_its_debug_file_make_one_index() {
    mkdir tree && cp app tree && split_debug tree/app tree/app.debug
    run 0 symdex convert tree --json
    assert_equal "$(get_statuses)" 'tree/app.debug=duplicate tree/app=converted'
    assert_equal "$("$PROGRAMS/locate" tree/app.symdex "$(get_address)")" 'tree/app.symdex: add:4'
}

test_two_builds_never_share_an_output() {
    mv other app.debug
    symdex convert app app.debug
    assert_equal "$("$PROGRAMS/locate" app "$(get_address)")" 'app.symdex: add:4'
    assert_equal "$("$PROGRAMS/locate" app.debug "$(get_address)")" 'app.debug.symdex: add:4'
}

test_many_files_get_the_bytes_that_one_does() {
    mkdir tree
    for i in {1..40}; do cp app "tree/$i"; done
    symdex convert app
    run 0 symdex convert -j7 tree
    assert_equal "$(cksum app.symdex tree/*.symdex | cut -d' ' -f1 | uniq -c | awk '{print $1}')" 41
}

test_special_characters_in_file_names_are_escaped() {
    local name=$'a "b"\n\033[31m\xff'
    mkdir tree && cp app "tree/$name"
    run 0 symdex convert tree
    assert_equal "$(wc -l <"$OUT")" 2
    assert_lacks "$out" $'\033'
    run 0 symdex convert tree --json
    assert_contains "$(jq -r '.files[0].input' <<<"$out")" $'a "b"\n'
}

# ---- Stores ----

test_a_store_has_debuginfods_layout_and_rejects_a_binary_without_an_id() {
    run 1 symdex convert app anonymous --store new/store/
    assert_contains "$err" 'link it with -Wl,--build-id'
    assert_equal "$(find new -type f)" "$(get_store_entry new/store app)"
}

test_a_less_detailed_index_replaces_a_more_detailed_one_only_by_force() {
    local entry
    entry=$(get_store_entry store app)
    symdex convert app --detail=functions --store store
    symdex convert app --store store
    cp "$entry" full
    objcopy --only-keep-debug app only.debug
    symdex convert app --detail=lines -o lines
    for less_detailed in 'app --detail=lines' 'stripped --allow-incomplete' only.debug lines; do
        # shellcheck disable=SC2086
        run 0 symdex convert $less_detailed --store store
        assert_contains "$out" kept
        assert cmp "$entry" full
    done
    symdex convert lines --store store --force
    assert cmp "$entry" lines
}

test_the_most_detailed_index_wins_a_race_for_a_store() {
    for detail in functions lines full lines functions lines functions; do
        symdex convert -q app --detail="$detail" --store store &
    done
    wait
    symdex convert app
    assert cmp "$(get_store_entry store app)" app.symdex
    assert_equal "$(find store -type f | wc -l)" 1
}

test_a_store_pairs_a_binary_with_its_debug_file_wherever_that_is() {
    mkdir -p tree/{bin,debug} && cp stripped tree/bin/app
    objcopy --only-keep-debug app tree/debug/anything
    gcc -g -c "$TESTDATA/consumer/app.c" -o tree/app.o
    run 0 symdex convert tree --store store --json
    assert_equal "$(get_statuses)" 'tree/bin/app=converted tree/debug/anything=duplicate'
    assert_equal "$(SYMDEX_PATH=store "$PROGRAMS/locate" "$(get_build_id app)" "$(get_address)")" \
        "$(get_store_entry store app): add:4"
}

test_a_kept_index_fails_or_warns_if_it_has_other_paths() {
    symdex convert app --store store
    run 0 symdex convert -q app --store store --detail=lines
    assert_equal "$err" ''
    run 1 symdex convert -q app --store store --detail=lines --prefix-map "$TESTDATA=/mapped"
    assert_contains "$err" 'source paths that --prefix-map excludes'
    run 1 symdex convert -q app --store store --detail=functions
    assert_contains "$err" 'source paths that --detail=functions excludes'
    symdex convert app --store store --prefix-map "$TESTDATA=/mapped"
    run 0 symdex convert -q app --store store --detail=lines
    assert_contains "$err" 'other source paths'
}

test_an_index_is_not_stored_with_more_than_was_requested() {
    symdex convert app
    for option in --detail=functions "--prefix-map=$TESTDATA=/mapped"; do
        symdex convert app.symdex --store store "$option" --force
        symdex dump "$(get_store_entry store app)" >dumped
        assert_contains "$(<dumped)" work
        assert_lacks "$(<dumped)" "$TESTDATA"
    done
}

test_a_damaged_index_is_not_stored() {
    symdex convert app
    flip_bit app.symdex $(($(stat -c %s app.symdex) - 1))
    run 1 symdex convert app.symdex --store store
    assert_contains "$err" damaged
    refute test -e "$(get_store_entry store app)"
}

run_tests "$@"
