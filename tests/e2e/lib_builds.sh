# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
# One small program in many builds, for the tests of converting and of finding indexes.

EXPECTED_FRAMES='add app.c:4 < work app.c:8'

# build_app OUTPUT [FLAG...]: each output is a build of its own, with the same code.
build_app() {
    gcc -g -O2 -Wl,--build-id -frandom-seed="$1" "$TESTDATA/consumer/app.c" -o "$1" "${@:2}"
}

# build_shifted_app OUTPUT [FLAG...]: the same code again, with every line number increased by 1.
build_shifted_app() {
    mkdir -p moved
    { echo && cat "$TESTDATA/consumer/app.c"; } >moved/app.c
    gcc -g -O2 -Wl,--build-id moved/app.c -o "$1" "${@:2}"
}

# build_macho ARCH OUTPUT: with its dSYM.
build_macho() {
    clang-22 --target="$1-apple-macos12" -g -O2 -c "$TESTDATA/consumer/app.c" -o "$2.o"
    ld64.lld-22 -arch "$1" -platform_version macos 12.0 12.0 -e _main "$2.o" -o "$2"
    dsymutil-22 "$2"
    rm "$2.o"
}

# split_debug BINARY DEBUG_FILE
split_debug() {
    objcopy --only-keep-debug "$1" "$2"
    objcopy --strip-debug --add-gnu-debuglink="$2" "$1"
}

# get_inlined_address BINARY: one whose result is $EXPECTED_FRAMES.
get_inlined_address() {
    find_instruction "$1" 'mul|madd' work,_work
}

get_build_id() {
    readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# get_store_entry STORE BINARY
get_store_entry() {
    echo "$1/buildid/$(get_build_id "$2")/section/.symdex"
}

# lookup_frames_by_id ID ADDRESS [OPTION...]
lookup_frames_by_id() {
    lookup_frames "--build-id=$1" "${@:2}"
}

get_cache_directory() {
    echo "$(printenv XDG_CACHE_HOME)/symdex"
}

# Also removes the debuginfod client's downloads.
clear_caches() {
    rm -rf "$(printenv XDG_CACHE_HOME)"
}

list_cache_entries() {
    find "$(get_cache_directory)" -name '*.symdex' -printf '%f\n' 2>/dev/null | sort || true
}

# flip_bit FILE OFFSET: in place.
flip_bit() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# enter_namespaces "$@": starts the script again in new mount and network namespaces, if the kernel allows it.
enter_namespaces() {
    if [[ -z ${IN_NAMESPACES:-} ]] && unshare -rnm true 2>/dev/null; then
        IN_NAMESPACES=1 exec unshare -rnm bash "$0" "$@"
    fi
}

require_namespaces() {
    [[ -n ${IN_NAMESPACES:-} ]] || skip "the kernel does not allow unshare -rnm"
}
