# Reads measures.txt, then a results file, for tables.awk and chart.awk.

FNR != NR && /^#/ { machine = substr($0, 3) }
/^#/ || !NF { next }

FNR == NR {
    split($0, field, / *\| */)
    m = measures[++measure_count] = field[1]
    table[m] = field[2]; unit[m] = field[3]; target[m] = field[4]; peer[m] = field[5]; title[m] = field[6]
    next
}

{
    files[$1, ++file_count[$1]] = $2
    ours[$1, $2] = $3; theirs[$1, $2] = $4
}

# How many times better symdex is.
function get_factor(m, file) {
    return unit[m] == "rate" ? ours[m, file] / theirs[m, file] : theirs[m, file] / ours[m, file]
}

function get_overall_factor(m,    i, file, logs, our_sum, their_sum) {
    for (i = 1; i <= file_count[m]; i++) {
        file = files[m, i]
        logs += log(get_factor(m, file)); our_sum += ours[m, file]; their_sum += theirs[m, file]
    }
    return unit[m] == "size" ? their_sum / our_sum : exp(logs / file_count[m])
}

function format_number(value) {
    return sprintf(value >= 99.95 ? "%.0f" : value >= 9.995 ? "%.1f" : "%.2f", value)
}

function format_amount(m, value) {
    if (unit[m] != "time")
        return format_number(value / 1e6) (unit[m] == "rate" ? " MB/s" : " MB")
    if (value >= 1)
        return format_number(value) " s"
    return value >= 1e-3 ? format_number(value * 1e3) " ms" : format_number(value * 1e6) " µs"
}

function format_ratio(m, value) {
    return unit[m] == "size" ? sprintf("%.1f%%", 100 / value) : sprintf("%.1f×", value)
}
