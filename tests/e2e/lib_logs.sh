# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
# What the tests of run-time addresses and crash logs share.

LOGS=$TESTDATA/logs
OPTIMIZED=(-g -O2 -fno-ipa-cp -fcf-protection=none)

# get_location FILE TEXT: "FILE:LINE" for the line of a fixture that has the text.
get_location() {
    echo "$1:$(find_line "$LOGS/$1" "$2")"
}

# convert_and_strip BINARY...: leaves each stripped, with its index beside it.
convert_and_strip() {
    local binary
    for binary; do
        symdex convert "$binary" >/dev/null 2>&1
        strip "$binary"
    done
}

get_build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# get_return_address FILE FUNCTION: the return address of the function's first call.
get_return_address() {
    llvm-objdump-22 -d --no-show-raw-insn "--disassemble-symbols=$2" "$1" |
        awk 'called && !seen++ { sub(":", "", $1); print "0x" $1 } /\tcall/ { called = 1 }'
}

format_hex() {
    printf '0x%x\n' $(($1))
}

# extract_frames: the frames of the fixtures' code in a filtered log, as lines of "FUNCTION FILE:LINE".
extract_frames() {
    sed -nE 's,.* (in|into|0x[0-9a-f]{16}) ([^ ]+) (at )?[^ ]*/logs/([a-z]+\.[a-z]+:[0-9]+).*,\2 \4,p'
}

# The frames of library.c in a crash, as `extract_frames` prints them.
print_library_frames() {
    echo "store $(get_location library.c 'the fault')"
    echo "relay $(get_location library.c 'call of store')"
    echo "enter $(get_location library.c 'call of relay')"
}

# build_kernel: `vmlinux`, and the module `my-driver.ko`.
build_kernel() {
    local flags=("${OPTIMIZED[@]}" -fno-pic -mcmodel=kernel -fno-toplevel-reorder)
    gcc "${flags[@]}" -c "$LOGS/library.c" -o library.o
    gcc "${flags[@]}" -c -DCOPY=1 "$LOGS/kernel.c" -o first.o
    gcc "${flags[@]}" -c -DCOPY=2 "$LOGS/kernel.c" -o second.o
    ld --build-id -e _stext -Ttext-segment=0xffffffff81000000 first.o second.o library.o -o vmlinux
    ld --build-id -r second.o library.o -o my-driver.ko
}
