# The results as Markdown. A ratio that misses its target is in bold.

# The factor that a file, or "all", must reach.
function get_target(m, file,    word, count, i) {
    count = split(target[m], word, " ")
    for (i = 2; i <= count; i++)
        if (index(word[i], file "=") == 1)
            return substr(word[i], length(file) + 2) + 0
    return file == "all" ? 0 : count ? word[1] + 0 : 1
}

function check_ratio(m, file, value) {
    if (value >= get_target(m, file))
        return format_ratio(m, value)
    missed = missed sprintf("- %s, %s: %s, and the target is %s\n", title[m], file,
                            format_ratio(m, value), format_ratio(m, get_target(m, file)))
    return "**" format_ratio(m, value) "**"
}

function print_heading(name, columns,    rule) {
    rule = columns
    gsub(/[^|]+/, "---", rule)
    printf "\n### %s\n\n%s\n%s\n", name, columns, rule
}

function print_main_table(    i, j, m, file, column, count, seen, line) {
    for (i = 1; i <= measure_count; i++)
        for (j = 1; table[m = measures[i]] == "main" && j <= file_count[m]; j++)
            if (!seen[file = files[m, j]]++)
                line = line " " (column[++count] = file) " |"
    if (count)
        print_heading("Against the peers", "| | peer |" line " all |")
    for (i = 1; i <= measure_count; i++) {
        if (table[m = measures[i]] != "main" || !file_count[m])
            continue
        line = "| " title[m] " | " peer[m] " |"
        for (j = 1; j <= count; j++)
            line = line " " ((m, column[j]) in ours ? check_ratio(m, column[j], get_factor(m, column[j])) : "") " |"
        print line " " check_ratio(m, "all", get_overall_factor(m)) " |"
    }
}

function print_list(which, name,    i, j, m, file, started) {
    for (i = 1; i <= measure_count; i++) {
        for (j = 1; table[m = measures[i]] == which && j <= file_count[m]; j++) {
            if (!started++)
                print_heading(name, "| | file | symdex | " (which == "floor" ? "floor | cost" : "peer | ratio") " | compared with |")
            file = files[m, j]
            printf "| %s | %s | %s | %s | %s | %s |\n", j == 1 ? title[m] : "", file,
                format_amount(m, ours[m, file]), format_amount(m, theirs[m, file]),
                which == "floor" ? format_ratio(m, 1 / get_factor(m, file)) : \
                which == "main" ? format_ratio(m, get_factor(m, file)) : check_ratio(m, file, get_factor(m, file)),
                j == 1 ? peer[m] : ""
        }
    }
}

END {
    print machine "."
    print "A ratio is the peer's cost over symdex's; a percentage is symdex's size over the peer's."
    print_main_table()
    print_list("main", "The figures behind those ratios")
    print_list("more", "Other work")
    print_list("floor", "Against the floors")
    print_list("corner", "Corners")
    printf "\n%s", missed ? "Below target:\n\n" missed : "Every ratio above meets its target.\n"
}
