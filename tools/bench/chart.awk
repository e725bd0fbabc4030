# The headline as an SVG picture: a panel for each measure, and in it a bar for each file. A bar is
# symdex's cost, drawn over the peer's, which always fills the width.

function escape_xml(text) {
    gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text)
    return text
}

function draw_label(x, y, style, text) {
    printf "<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n", x, y, style, escape_xml(text)
}

function draw_bar(x, y, width, colour) {
    printf "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"17\" fill=\"%s\"/>\n", x, y, width, colour
}

# An amount that has no room beside symdex's bar goes inside it.
function draw_panel(m, x, y,    i, file, width, left, line) {
    draw_label(x, y, "font-size=\"15\" font-weight=\"bold\"", title[m])
    draw_label(x, y + 18, FAINT, "against " peer[m])
    left = x + 66
    for (i = 1; i <= file_count[m]; i++) {
        file = files[m, i]
        width = BAR / get_factor(m, file)
        width = width > BAR ? BAR : width
        line = y + 21 + i * ROW
        draw_label(left - 8, line, END_AT, file)
        draw_bar(left, y + 8 + i * ROW, BAR, PEER)
        draw_bar(left, y + 8 + i * ROW, width, OURS)
        if (width < BAR * 0.55)
            draw_label(left + width + 5, line, "fill=\"" OURS "\"", format_amount(m, ours[m, file]))
        else
            draw_label(left + 5, line, "fill=\"#fff\"", format_amount(m, ours[m, file]))
        if (width < BAR * 0.8)
            draw_label(left + BAR - 5, line, FAINT END_AT, format_amount(m, theirs[m, file]))
        else
            draw_label(left + width - 5, line, "fill=\"#fff\"" END_AT, "of " format_amount(m, theirs[m, file]))
        draw_label(left + BAR + 54, line, "font-weight=\"bold\"" END_AT, format_ratio(m, get_factor(m, file)))
    }
}

END {
    OURS = "#0b5fcc"; PEER = "#e1e5ea"; FAINT = "fill=\"#57606a\""; END_AT = " text-anchor=\"end\""
    BAR = 290; ROW = 22; PANEL = 440; MARGIN = 20
    count = split("convert memory size library batch cold", wanted, " ")
    for (i = 1; i <= count; i++) {
        if (file_count[wanted[i]])
            shown[panels++] = wanted[i]
        if (file_count[wanted[i]] > most)
            most = file_count[wanted[i]]
    }
    step = 62 + most * ROW
    height = 76 + int((panels + 1) / 2) * step
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\"" \
           " font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"#1f2328\">\n",
           2 * PANEL + 10, height, 2 * PANEL + 10, height
    print "<title>symdex against its peers</title>"
    print "<rect width=\"100%\" height=\"100%\" rx=\"6\" fill=\"#fff\"/>"
    draw_bar(MARGIN, 16, 17, OURS); draw_label(MARGIN + 23, 29, "", "symdex")
    draw_bar(MARGIN + 84, 16, 17, PEER); draw_label(MARGIN + 107, 29, "", "its peer, at full width. Shorter is better.")
    for (i = 0; i < panels; i++)
        draw_panel(shown[i], MARGIN + i % 2 * PANEL, 66 + int(i / 2) * step)
    draw_label(MARGIN, height - 14, FAINT " font-size=\"11\"", machine)
    print "</svg>"
}
