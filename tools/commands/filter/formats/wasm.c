/*
 * A frame of a JavaScript engine in WebAssembly code. The number is the file offset of the
 * instruction, which for a caller is its call. V8 names a module without a URL after its name
 * section and a hash.
 *
 *     at outer (https://example.com/app.wasm?v=2:wasm-function[1]:0x16d)
 *     at app.wasm.outer (wasm://wasm/app.wasm-0a1b2c3d:wasm-function[1]:0x16d)
 *     outer@https://example.com/app.wasm:wasm-function[1]:0x16d
 */
#include "tools/commands/filter/formats/formats.h"

/* The last component of the URL that ends `text`, without a query or V8's hash. */
static struct string_view get_module_name(struct scan text)
{
    struct scan url = {text.end, text.end};
    while (url.start > text.start && !is_blank(url.start[-1]))
        url.start--;
    const char *query = scan_find(url, "?");
    url.end = query ? query : url.end;
    struct scan name = {url.end, url.end};
    while (name.start > url.start && !strchr("/(", name.start[-1]))
        name.start--;
    if (scan_find(url, "wasm://wasm/")) {
        const char *dash = memrchr(name.start, '-', scan_get_size(name));
        name.end = dash ? dash : name.end;
    }
    return scan_get_view(name);
}

const char *parse_wasm_frame(struct log *log, struct log_anchor anchor)
{
    struct log_frame frame = {.locate = locate_file_offset, .role = ROLE_ADJUSTED};
    if (!scan_back_text(&anchor.before, "]:") ||
        scan_back_while(&anchor.before, ascii_is_digit).size == 0 ||
        !scan_back_text(&anchor.before, ":wasm-function[") ||
        !scan_hex(&anchor.after, &frame.offset))
        return nullptr;
    scan_text(&anchor.after, ")");
    frame.path = get_module_name(anchor.before);
    frame.text = (struct scan){anchor.before.end, anchor.after.start};
    return log_resolve_frame(log, &frame);
}
