# shellcheck shell=bash disable=SC2154 # `run` sets the variables
#
# The benchmark's rows. `declare_row NAME FILE...` declares one, with its default files; run_row_NAME then runs
# once for each, with the file's name in $file. `declare_pinned_row NAME FILE` is a row that --files does not change.
#
# The current directory has $file with $file.symdex beside it. cold/$file has no index. GSYM files lie
# in gsym/, because llvm-symbolizer would prefer one beside the binary to its DWARF.

main_files=(libc python vmlinux libjvm ceph-osd)
cxx_files=(gtest libjvm)
llvm_convert=(llvm-gsymutil-22 --quiet --convert)
llvm_symbolizer=(llvm-symbolizer-22 --disable-gsym)

# ---- Helpers for the rows ----

# compare_symbolizer MEASURE INPUT OPTION...
compare_symbolizer() {
    input=$2 measure_symdex symdex llvm-symbolizer --no-debuginfod "${@:3}"
    input=$2 measure_peer "${llvm_symbolizer[@]}" --no-debuginfod "${@:3}"
    record_time "$1"
}

# compare_cold_start MEASURE INPUT
compare_cold_start() {
    prepare='rm -rf cache' compare_symbolizer "$1" "$2" --no-demangle --obj="cold/$file"
}

# compare_gsymutil MEASURE INPUT
compare_gsymutil() {
    sed "s|\$| gsym/$file|" "$2" >requests
    input=$2 measure_symdex symdex lookup --no-demangle "$file.symdex"
    input=requests measure_peer llvm-gsymutil-22 --addresses-from-stdin
    record_time "$1"
}

# compare_reader MEASURE THREADS [batch]
compare_reader() {
    local our_time our_frames their_time their_frames
    [[ -e library_gsym ]] || build_gsym_driver
    measure_alternately "$file.addresses" "library_symdex $file.symdex ${*:2}" "./library_gsym gsym/$file $2"
    read -r our_time our_frames <ours.result
    read -r their_time their_frames <peer.result
    ((our_frames * 10 >= their_frames * 9 && their_frames > 0)) ||
        die "$file: symdex found $our_frames frames, and GsymReader $their_frames"
    record_result "$1" "$our_time" "$their_time"
}

build_gsym_driver() {
    local flags
    read -r -a flags < <(llvm-config-22 --cxxflags --ldflags --libs | xargs)
    g++ -O2 -w -I"$ROOT" "$ROOT/tools/bench/reader_gsym.cc" "$build/tools/bench/liblibrary_driver.a" \
        "$build/libsymdex_internal.a" \
        "${flags[@]}" -std=c++23 -liberty -o library_gsym
}

# Several rows compare with this conversion, the slowest step of all, so it is measured once.
measure_peer_conversion() {
    if [[ ! -e $file.peer ]]; then
        runs=3 prepare="rm -f 'gsym/$file'" measure_peer "${llvm_convert[@]}" "$file" -o "gsym/$file"
        cp peer.result "$file.peer"
    fi
    cp "$file.peer" peer.result
}

# measure_conversion OPTION...: whatever it writes besides its output counts as memory.
measure_conversion() {
    local time peak written
    runs=3 prepare='rm -f output' measure_symdex symdex convert "$@" "cold/$file" -o output
    read -r time peak written <ours.result
    written=$((written - $(get_file_size output)))
    echo "$time $((peak + (written > 0 ? written : 0)))" >ours.result
}

get_file_size() {
    stat -c %s "$1"
}

ensure_gsym() {
    [[ -e gsym/$file ]] || run_quietly "${llvm_convert[@]}" "$file" -o "gsym/$file"
}

ensure_index() {
    [[ -e $file.symdex ]] || run_quietly symdex convert "$file" -o "$file.symdex"
    [[ -e $file.addresses ]] || "$ROOT/tools/scripts/parity" --addresses "$file" >"$file.addresses"
}

# write_requests COUNT: the first of the random addresses, in the file `requests`.
write_requests() {
    ensure_index
    head -n "$1" "$file.addresses" >requests
}

# sample_symbols COUNT TYPES: "address name" of symbols with one of nm's type letters.
sample_symbols() {
    llvm-nm-22 --defined-only "$file" | awk -v count="$1" -v types="[$2]" '
        $2 ~ types && $3 ~ /^[A-Za-z_][A-Za-z0-9_]*$/ { found[n++] = "0x" $1 " " $3 }
        END { srand(1); while (n && count--) print found[int(rand() * n)] }' | grep .
}

# The random addresses as frames of markup. One mapping makes them their own run-time addresses.
print_markup_log() {
    local id
    id=$(llvm-readelf-22 -n "$file" 2>/dev/null | sed -n 's/.*Build ID: //p')
    mkdir -p "debug/.build-id/${id:0:2}"
    ln -f "$file" "debug/.build-id/${id:0:2}/${id:2}.debug"
    printf '{{{reset}}}\n{{{module:0:%s:elf:%s}}}\n' "$file" "$id"
    echo '{{{mmap:0x0:0xffffffffffff:load:0:rx:0x0}}}'
    awk '{ printf "{{{bt:%d:%s:pc}}}\n", (NR - 1) % 20, $0 }' "$file.addresses"
}

# Prints nothing unless the filter really finds the frames of the log.
check_filter() {
    symdex filter -e "$file" <log | grep -c -E '\.(c|cc|cpp|h|hpp):[0-9]+' >/dev/null ||
        die "$file: filter found no frame"
}

compare_markup() {
    check_filter
    input=log measure_symdex symdex filter -e "$file"
    input=log measure_peer "${llvm_symbolizer[@]}" --no-debuginfod --filter-markup --debug-file-directory=debug
}

# ---- The main table ----

declare_row convert "${main_files[@]}"
run_row_convert() {
    measure_conversion
    measure_peer_conversion
    record_time convert
    record_memory memory
}

declare_row size "${main_files[@]}"
run_row_size() {
    ensure_index
    ensure_gsym
    record_result size "$(get_file_size "$file.symdex")" "$(get_file_size "gsym/$file")"
    rm -f output
    run_quietly symdex convert --detail=lines "cold/$file" -o output
    record_result size-lines "$(get_file_size output)" "$(get_file_size "gsym/$file")"
}

declare_row library "${main_files[@]}"
run_row_library() {
    ensure_index
    ensure_gsym
    compare_reader library 1
}

declare_row library_batch "${main_files[@]}"
run_row_library_batch() {
    ensure_index
    ensure_gsym
    compare_reader library-batch 1 batch
}

# compare_baseline_reader MEASURE [batch]: the baseline always makes single calls.
compare_baseline_reader() {
    measure_alternately "$file.addresses" "library_symdex $file.symdex 1 ${*:2}" \
        "baseline/tools/bench/library_symdex $file.symdex 1"
    [[ $(cut -d ' ' -f 2 ours.result) == "$(cut -d ' ' -f 2 peer.result)" ]] ||
        die "$file: the baseline found another number of frames"
    record_time "$1"
}

# time_lookup EXECUTABLE: prints the seconds of one run.
time_lookup() {
    measure 1 0 "$file.addresses" '' "$1" lookup --no-demangle "$file.symdex"
}

declare_row baseline "${main_files[@]}"
run_row_baseline() {
    [[ -n $baseline ]] || return 0
    ensure_index
    ln -sfn "$baseline" baseline
    compare_baseline_reader base-lookup
    compare_baseline_reader base-batch batch
    measure_alternately /dev/null "time_lookup symdex" "time_lookup baseline/symdex"
    record_time base-process
}

declare_row batch "${main_files[@]}"
run_row_batch() {
    ensure_index
    ensure_gsym
    compare_gsymutil batch "$file.addresses"
}

declare_row single "${main_files[@]}"
run_row_single() {
    write_requests 1
    ensure_gsym
    measure_symdex symdex lookup "$file.symdex" "$(<requests)"
    measure_peer llvm-gsymutil-22 --address="$(<requests)" "gsym/$file"
    record_time single
    measure_peer /bin/true
    record_time start
}

declare_row cold "${main_files[@]}"
run_row_cold() {
    ensure_index
    compare_cold_start cold "$file.addresses"
}

# ---- Other work ----

# compare_first_result MEASURE BINARY: on 5 samples of 1 address, and on 30 addresses.
compare_first_result() {
    local sample
    rm -f samples
    for sample in 1 2 3 4 5; do
        sed -n "${sample}p" "$file.addresses" >requests
        seconds=0 runs=3 results=samples prepare='rm -rf cache' \
            compare_symbolizer "$1-1" requests --obj="$2"
    done
    awk '{ ours += $3; theirs += $4 } END { print $1, $2, ours / NR, theirs / NR }' samples >>"$results"
    write_requests 30
    runs=3 prepare='rm -rf cache' compare_symbolizer "$1-30" requests --obj="$2"
}

ensure_uncompressed() {
    ensure_index
    [[ -e cold/$file.plain ]] || llvm-objcopy-22 --decompress-debug-sections "$file" "cold/$file.plain"
}

declare_row first python vmlinux libjvm ceph-osd
run_row_first() {
    ensure_uncompressed
    compare_first_result first "cold/$file.plain"
}

# Compressed DWARF is read whole, whatever the address.
declare_row first_zlib python vmlinux libjvm ceph-osd
run_row_first_zlib() {
    local binary=cold/$file count
    if ! llvm-readelf-22 -SW "$file" 2>/dev/null | grep -E '\] \.debug_info .* C ' >/dev/null; then
        binary=cold/$file.zlib
        llvm-objcopy-22 --compress-debug-sections=zlib "$file" "$binary"
    fi
    for count in 1 30; do
        write_requests $count
        prepare='rm -rf cache' compare_symbolizer first-zlib-$count requests --obj="$binary"
    done
}

declare_row first_many python libjvm
run_row_first_many() {
    ensure_uncompressed
    write_requests 200
    input=requests runs=3 prepare='rm -rf cache' measure_symdex xargs -n 1 symdex lookup "cold/$file.plain"
    # shellcheck disable=SC2016 # $1 is the inner shell's
    input=requests runs=3 measure_peer \
        sh -c 'symdex convert -qf "$1" -o output && xargs -n 1 symdex lookup output' - "cold/$file.plain"
    record_time first-processes
    write_requests 1000
    sed -i "s|^|CODE cold/$file.plain |" requests
    input=requests runs=3 prepare='rm -rf cache' measure_symdex converse symdex llvm-symbolizer --output-style=JSON
    sed "s|cold/$file.plain|output|" requests >converted.requests
    # shellcheck disable=SC2016
    input=converted.requests runs=3 measure_peer sh -c \
        'symdex convert -qf "$1" -o output && converse symdex llvm-symbolizer --output-style=JSON' - "cold/$file.plain"
    record_time first-requests
}

# Ten times the rows and names of ceph-osd.
declare_pinned_row ceiling generated
run_row_ceiling() {
    generate large units=10000 functions=130 rows=14 depth=9 types=100000 >/dev/null
    measure_symdex symdex convert -f --max-memory=256M large -o output
    measure_peer symdex convert -f --max-memory=100G large -o unbounded
    cmp output unbounded
    record_time ceiling
    record_result ceiling-memory "$(cut -d ' ' -f 2 ours.result)" 256000000
    rm large unbounded
}

declare_row serial vmlinux libjvm ceph-osd
run_row_serial() {
    measure_conversion -j1
    mv ours.result peer.result
    measure_conversion -j2
    record_time serial
}

declare_row gsym python ceph-osd
run_row_gsym() {
    measure_conversion --gsym
    measure_peer_conversion
    record_time gsym
    record_memory gsym-memory
}

declare_row latency "${cxx_files[@]}"
run_row_latency() {
    local options='--no-debuginfod --inlining -demangle=false --output-style=JSON'
    write_requests 10000
    sed -i "s|^|CODE $file |" requests
    measure_alternately requests "converse symdex llvm-symbolizer $options" "converse ${llvm_symbolizer[*]} $options"
    record_time latency
}

declare_pinned_row pprof gtest
run_row_pprof() {
    local pprof=("$("$ROOT/tools/bench/corpus" pprof)/pprof" -symbolize=force -lines -top gtest cpu.prof)
    ensure_index
    run_quietly env LD_PRELOAD=libprofiler.so CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=1000 \
        ./gtest --gtest_repeat=5000
    measure_symdex symdex run -- "${pprof[@]}"
    measure_peer env PPROF_TOOLS="llvm-symbolizer:$(llvm-config-22 --bindir)," "${pprof[@]}"
    record_time pprof
}

declare_row profile libjvm ceph-osd
run_row_profile() {
    local pprof
    pprof=$("$ROOT/tools/bench/corpus" pprof)/pprof
    ensure_index
    "$ROOT/tools/bench/make-profile" "$file" '' <"$file.addresses" >profile.pb
    measure_symdex symdex pprof profile.pb -o output -e "$file"
    measure_peer env PPROF_TOOLS="llvm-symbolizer:$(llvm-config-22 --bindir)," \
        "$pprof" -symbolize=local -proto -output=peer.pb.gz "$file" profile.pb
    record_time profile
}

declare_row addresses vmlinux libjvm ceph-osd
run_row_addresses() {
    local location
    write_requests 100
    location=$(symdex lookup --json "$file.symdex" <requests |
        jq -rs 'first(.[].Symbol[-1] | select(.Line > 0 and (.FileName | test("\\.c(c|pp)?$"))) |
            "\(.FileName | sub(".*/"; "")):\(.Line)")')
    measure_symdex symdex addresses "$file.symdex" "$location"
    measure_peer gdb -batch -nx -iex 'set debuginfod enabled off' -ex "info line $location" "$file"
    record_time addresses
}

declare_row filter python
run_row_filter() {
    ensure_index
    head -n 100 "$file.addresses" | "$ROOT/tools/bench/make-log" "$file" 100 >log
    compare_markup
    record_result filter-quiet "$(get_throughput ours.result log)" "$(get_throughput peer.result log)"

    print_markup_log >log
    compare_markup
    record_time filter-markup

    "$ROOT/tools/bench/make-log" "$file" 0 <"$file.addresses" >log
    check_filter
    input=log measure_symdex symdex filter
    input=$file.addresses measure_peer "${llvm_symbolizer[@]}" --no-debuginfod --obj="$file"
    record_time filter-asan
}

# get_throughput RESULT INPUT: bytes a second.
get_throughput() {
    awk -v size="$(get_file_size "$2")" '{ printf "%.0f\n", size / $1 }' "$1"
}

declare_pinned_row inflate ceph-osd
run_row_inflate() {
    measure_conversion
    measure_peer inflate "$file"
    record_time inflate
}

declare_row jobs ceph-osd
run_row_jobs() {
    measure_conversion -j2
    mv ours.result peer.result
    measure_conversion -j64
    record_memory jobs
}

# ---- Special cases ----

declare_row json "${cxx_files[@]}"
run_row_json() {
    ensure_index
    compare_symbolizer json "$file.addresses" --no-demangle --output-style=JSON --obj="$file"
}

declare_row demangle "${cxx_files[@]}"
run_row_demangle() {
    ensure_index
    compare_symbolizer demangle "$file.addresses" --demangle --obj="$file"
}

declare_row data gtest python
run_row_data() {
    ensure_index
    sample_symbols 10000 bBdDrR | awk '{ print "DATA", $1 }' >requests
    compare_symbolizer data requests --obj="$file"
}

declare_row names gtest python
run_row_names() {
    ensure_index
    sample_symbols 2000 tT | awk '{ print $2 "+1" }' >requests
    compare_symbolizer names requests --obj="$file"
}

declare_row llvm-addr2line gtest python
run_row_llvm-addr2line() {
    ensure_index
    input=$file.addresses measure_symdex symdex llvm-addr2line -afi -e "$file"
    input=$file.addresses measure_peer llvm-addr2line-22 --no-debuginfod -afi -e "$file"
    record_time llvm-addr2line
}

declare_row addr2line libc python
run_row_addr2line() {
    write_requests 10000
    input=requests measure_symdex symdex addr2line -afi -e "$file"
    input=requests measure_peer addr2line -afi -e "$file"
    record_time addr2line
}

declare_row sorted "${cxx_files[@]}"
run_row_sorted() {
    ensure_index
    ensure_gsym
    xargs printf '0x%016x\n' <"$file.addresses" | sort >sorted
    compare_gsymutil sorted sorted
}

declare_row threads "${cxx_files[@]}"
run_row_threads() {
    ensure_index
    ensure_gsym
    compare_reader threads 2
}

declare_pinned_row nearest generated
run_row_nearest() {
    generate "$file" zeros=1 units=1 functions=4 rows=100000 >/dev/null
    write_requests 10000
    compare_symbolizer nearest requests --skip-line-zero --obj="$file"
}

declare_pinned_row dwz krb5
run_row_dwz() {
    local debug=$corpus/packages/libkrb5-dbg/usr/lib/debug
    "$ROOT/tools/scripts/parity" -n 10000 --addresses "$file" >requests
    input=requests prepare='rm -rf cache' \
        measure_symdex symdex llvm-addr2line --debug-file-directory="$debug" -afi -e "cold/$file"
    input=requests measure_peer eu-addr2line --debuginfo-path="$debug:$debug/.dwz/x86_64-linux-gnu" -afi -e "cold/$file"
    record_time dwz
}

declare_pinned_row dwp gtest-split
run_row_dwp() {
    ln -f "$corpus/$file.dwp" cold/
    "$ROOT/tools/scripts/parity" --addresses "$file" >requests
    compare_cold_start dwp requests
}

declare_pinned_row module xfs.ko
run_row_module() {
    llvm-size-22 -A "$file" | awk '$1 == ".text" {
        srand(1); for (i = 0; i < 100000; i++) printf "0x%x\n", int(rand() * $2) }' >requests
    compare_cold_start module requests
}

declare_pinned_row compressed xfs.ko
run_row_compressed() {
    [[ -e cold/$file.xz ]] || xz -1 -k "cold/$file"
    llvm-size-22 -A "$file" | awk '$1 == ".text" {
        srand(1); for (i = 0; i < 1000; i++) printf "0x%x\n", int(rand() * $2) }' >requests
    input=requests prepare='rm -rf cache' measure_symdex symdex addr2line -afi -j .text -e "cold/$file.xz"
    input=requests measure_peer eu-addr2line -afi -j .text -e "cold/$file.xz"
    record_time compressed
    measure_symdex symdex addr2line -afi -j .text -e "cold/$file.xz" 0x1000
    measure_peer eu-addr2line -afi -j .text -e "cold/$file.xz" 0x1000
    record_time compressed-one
}

declare_pinned_row macho macho
run_row_macho() {
    measure_conversion
    measure_peer_conversion
    record_time macho
}

# list_section_addresses SECTION [START]: 100,000 random addresses of a section, in decimal.
list_section_addresses() {
    local size start
    read -r size start < <(llvm-objdump-22 -h "$file" | awk -v name="$1" '$2 == name { print $3, $4 }')
    awk -v start=$((${2:-0x$start})) -v size=$((0x$size)) 'BEGIN {
        srand(1); for (i = 0; i < 100000; i++) printf "%.0f\n", start + int(rand() * size) }'
}

declare_pinned_row pe libstdc++.dll
run_row_pe() {
    list_section_addresses .text >requests
    compare_cold_start pe requests
}

declare_pinned_row wasm libc.wasm
run_row_wasm() {
    list_section_addresses CODE 0 >requests
    compare_cold_start wasm requests
}

declare_pinned_row go pprof
run_row_go() {
    strip "$file" -o cold/stripped-go
    list_section_addresses .text | xargs printf '0x%x\n' >requests
    input=requests prepare='rm -rf cache' measure_symdex symdex lookup --no-demangle cold/stripped-go
    input=requests measure_peer "$(go env GOTOOLDIR)/addr2line" cold/stripped-go
    record_time go
}

declare_row gsym_input python
run_row_gsym_input() {
    ensure_index
    ensure_gsym
    sed "s|\$| gsym/$file|" "$file.addresses" >requests
    input=$file.addresses prepare='rm -rf cache' measure_symdex symdex lookup --no-demangle "gsym/$file"
    input=requests measure_peer llvm-gsymutil-22 --addresses-from-stdin
    record_time gsym-input
}

declare_pinned_row tree generated
run_row_tree() {
    local i clean='rm -f tree/*/*.symdex tree/*/*.gsym'
    mkdir -p tree/{0..9}
    for i in {1..1000}; do
        generate "tree/$((i % 10))/$i" units=$((1 + i % 5)) functions=$((5 + i % 40)) types=$((4000 + i))
    done >/dev/null
    find tree -type f >requests
    prepare=$clean measure_symdex symdex convert tree
    input=requests prepare=$clean measure_peer xargs -n 1 -P "$(nproc)" "${llvm_convert[@]}"
    record_time tree
}

declare_row export "${cxx_files[@]}"
run_row_export() {
    ensure_index
    prepare='rm -f output' measure_symdex symdex export --gsym "$file.symdex" -o output
    measure_peer_conversion
    record_time export
}

declare_row export_dwarf "${main_files[@]}"
run_row_export_dwarf() {
    ensure_index
    prepare='rm -f output' measure_symdex symdex export --dwarf "$file.symdex" -o output
    record_result export-size "$(get_file_size output)" "$(get_file_size "cold/$file")"
    runs=3 prepare='rm -f output' measure_peer symdex convert "cold/$file" -o output
    record_time export-dwarf
}

declare_row inspect gtest python
run_row_inspect() {
    ensure_index
    ensure_gsym
    measure_peer llvm-gsymutil-22 "gsym/$file"
    measure_symdex symdex dump --no-demangle "$file.symdex"
    record_time dump
    measure_symdex symdex verify "$file.symdex"
    record_time verify
    measure_symdex symdex symbols "$file.symdex"
    measure_peer llvm-nm-22 -nSC "$file"
    record_time symbols
    measure_symdex symdex info "$file.symdex"
    measure_peer llvm-readelf-22 -SW "$file"
    record_time info
}

declare_row against libc
run_row_against() {
    ensure_index
    measure_symdex symdex verify "$file.symdex" --against "$file"
    measure_peer "${llvm_convert[@]}" "$file" --verify -o output
    record_time against
}
