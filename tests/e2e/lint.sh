#!/bin/bash
# tools/scripts/check-structure, and the files that `tools/scripts/lint --changed` selects.
. "$(dirname "$0")/lib.sh"

CHECK_STRUCTURE=$ROOT/tools/scripts/check-structure

# write_source PATH [HEADER...]: a file that includes the headers.
write_source() {
    local header
    mkdir -p "$(dirname "$1")"
    for header in "${@:2}"; do echo "#include \"$header\""; done >"$1"
}

commit_all() {
    git add -A
    git -c user.name=test -c user.email=test@localhost commit -q -m test
}

test_includes_of_lower_layers_are_accepted() {
    write_source tools/commands/dump/dump.c tools/commands/{dump/tree,common/options}.h tools/print/json.h
    write_source tools/support/output.c query/symdex.h format/support/error.h
    write_source convert/extract/unit.c convert/{dwarf/die,model/model}.h format/support/parallel.h
    run 0 "$CHECK_STRUCTURE" .
    assert_equal "$out" ''
}

test_each_include_against_the_layers_is_reported() {
    local file header
    while read -r file header; do
        write_source "tree/$file" "$header"
        run 1 "$CHECK_STRUCTURE" tree
        assert_contains "$out" "$file:1: includes $header, but "
        rm -r tree
    done <<'END'
format/index/a.c query/symdex.h
format/support/a.c format/index/b.h
convert/a.c tools/support/b.h
convert/dwarf/a.c convert/model/b.h
convert/dwarf/a.c convert/extract/b.h
convert/dwarf/a.c format/support/parallel.h
query/a.c convert/convert.h
query/a.c ../convert/convert.h
tools/support/a.c tools/print/b.h
tools/symbolizer/a.c tools/commands/common/b.h
tools/commands/dump/a.c tools/commands/info/b.h
tools/commands/common/a.c tools/commands/info/b.h
END
}

test_a_cycle_through_a_source_file_and_its_header_is_reported() {
    write_source query/a.c query/{a,b}.h
    write_source query/b.c query/{b,c}.h
    run 0 "$CHECK_STRUCTURE" .
    write_source query/c.h query/a.h
    run 1 "$CHECK_STRUCTURE" .
    assert_matches "$out" '^include cycle:( query/[abc]){3}$'
}

test_two_structs_with_one_tag_are_reported() {
    mkdir query tools
    printf 'struct row;\nstruct row {\n};\n' >query/a.h
    echo 'struct row row = (struct row){};' >tools/b.c
    run 0 "$CHECK_STRUCTURE" .
    echo 'static struct row { int line; } rows[2];' >tools/b.c
    run 1 "$CHECK_STRUCTURE" .
    assert_equal "$out" 'duplicate tag row: query/a.h:2 tools/b.c:1'
}

test_changed_selects_the_changed_files_and_their_dependents() {
    git init -q
    install -D -t tools/scripts "$ROOT"/tools/scripts/{lint,lib.sh}
    write_source format/base.h
    write_source query/middle.h format/base.h
    write_source query/indirect.c query/middle.h
    write_source query/unrelated.c
    write_source query/removed.c
    commit_all
    run 0 tools/scripts/lint --list --changed
    assert_equal "$out" ''

    echo >>format/base.h
    rm query/removed.c
    commit_all
    write_source query/untracked.c
    run 0 tools/scripts/lint --list --changed
    assert_equal "$out" query/untracked.c
    run 0 tools/scripts/lint --list --changed HEAD~
    assert_equal "$(xargs <"$OUT")" 'format/base.h query/indirect.c query/middle.h query/untracked.c'
    run 1 tools/scripts/lint --list --changed absent

    touch .clang-tidy
    run 0 tools/scripts/lint --list --changed
    assert_contains "$out" query/unrelated.c
}

run_tests "$@"
