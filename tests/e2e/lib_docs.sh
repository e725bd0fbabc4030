# shellcheck shell=bash

# extract_example PAGE HEADING LANGUAGE [NUMBER]: a fenced block under a heading of docs/PAGE.
extract_example() {
    local text
    text=$(awk -v heading="$2" -v fence="\`\`\`$3" -v block_index="${4:-1}" '
        /^```/ { fenced = !fenced; copying = fenced && inside && $0 == fence && ++seen == block_index; next }
        !fenced && sub(/^#+ /, "") { inside = $0 == heading }
        copying' "$ROOT/docs/$1")
    [[ -n $text ]] || fail "docs/$1 has no $3 block under '$2'"
    printf '%s\n' "$text"
}
