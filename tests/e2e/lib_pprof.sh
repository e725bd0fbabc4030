# shellcheck shell=bash
# Helpers for the tests that run pprof.

# build_go_program OUTPUT PACKAGE_OR_FILE: with Debian's Go packages. Go's cache outlives the test,
# since building pprof takes longer than all the rest.
build_go_program() {
    GOCACHE=$BUILD/tests/go-cache GO111MODULE=off GOPATH=/usr/share/gocode GOFLAGS='' \
        go build -o "$1" "$2"
}

# run_protoc encode|decode: between text and binary, by pprof's own schema.
run_protoc() {
    protoc-c -I /usr/share/gocode/src/github.com/google/pprof/proto \
        "--$1=perftools.profiles.Profile" profile.proto
}

# print_profile FILE: as text, with one line for each top-level field.
print_profile() {
    gzip -dcf "$1" | run_protoc decode |
        awk '{ is_last = !/^ / && !/{$/; $1 = $1; printf "%s%s", $0, is_last ? "\n" : " " }'
}
