# shellcheck shell=bash disable=SC2034 # the variables are for the scripts
# What the tests of `lookup` and the dialects share.

# build_shapes OUTPUT [COMPILER [FLAG...]]: a library from src/shapes.cc, by default with clang.
build_shapes() {
    mkdir -p src
    cp "$TESTDATA/clients/shapes.cc" src
    "${2:-clang++-22}" -g -O2 -fPIC -fno-semantic-interposition -shared -Wl,--build-id "${@:3}" \
        src/shapes.cc -o "$1"
}

# find_shapes_line TEXT
find_shapes_line() {
    find_line "$TESTDATA/clients/shapes.cc" "$1"
}

# get_leaf_address FILE: where `leaf` stores to `counter`, two inline levels deep in `work(int)`.
get_leaf_address() {
    find_instruction "$1" '%[a-z0-9]+, .*rip.*counter' _ZN6shapes4workEi
}

# start_server COMMAND...: keeps its pipes open, as a client does. Its messages go to the file `messages`.
start_server() {
    mkfifo requests responses
    "$@" <requests >responses 2>messages &
    server=$!
    exec {to_server}>requests {from_server}<responses
}

# send_lines LINE...
send_lines() {
    printf '%s\n' "$@" >&"$to_server"
}

# read_response COUNT: sets $response to that many lines, joined by '|'. Fails on a timeout.
read_response() {
    local line i
    response=
    for ((i = 0; i < $1; i++)); do
        IFS= read -r -t 60 -u "$from_server" line || fail "no response, after: $response" "$(<messages)"
        response+=$line'|'
    done
    response=${response%|}
}

# stop_server STATUS: closes the input. The server must print nothing more, and exit with STATUS.
stop_server() {
    local status=0
    exec {to_server}>&-
    assert_equal "$(cat <&"$from_server")" ''
    wait "$server" || status=$?
    assert_equal "$status" "$1"
    rm requests responses
}
