/*
 * The log formats. Each is a file in this directory, and an entry in the table in formats.c.
 *
 * Most of a log holds no frame, so it is not parsed line by line. The filter searches for anchors,
 * short strings that every frame of a format contains, and calls the parsers that have that anchor.
 * A parser reads the line on both sides of the anchor, and passes its frame to log_resolve_frame.
 */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_FORMATS_FORMATS_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_FORMATS_FORMATS_H

#include "tools/commands/filter/log.h"

/* The line on either side of an anchor; `after` starts with the anchor. `before` is at most
 * FIELD_SIZE bytes, and excludes any earlier frame. */
struct log_anchor {
    struct scan before, after;
};

/* Returns the end of the frame, whether or not it was symbolized, or nullptr if there is none. */
typedef const char *frame_parser(struct log *log, struct log_anchor anchor);

/* Reads a line of a module list. Returns its end, or nullptr with `mapping` unchanged. It has no
 * other effect, because it also runs ahead of the frame parsers. */
typedef const char *mapping_parser(struct log_anchor anchor, struct log_mapping *mapping);

frame_parser parse_android_frame;
frame_parser parse_apple_frame;
frame_parser parse_boost_frame, parse_std_stacktrace_frame;
frame_parser parse_eu_stack_build_id, parse_eu_stack_frame;
frame_parser parse_gdb_frame;
frame_parser parse_glibc_frame;
frame_parser parse_glog_frame;
frame_parser parse_jvm_frame;
frame_parser parse_kernel_address, parse_kernel_frame, parse_kernel_release;
frame_parser parse_markup_element;
frame_parser parse_node_frame;
frame_parser parse_perf_frame;
frame_parser parse_python_frame;
frame_parser parse_rust_frame;
frame_parser parse_sanitizer_frame;
frame_parser parse_segfault_frame;
frame_parser parse_systemd_frame;
frame_parser parse_wasm_frame;

mapping_parser parse_apple_image;
mapping_parser parse_gdb_mapping, parse_proc_mapping;
mapping_parser parse_perf_mapping;
mapping_parser parse_systemd_module;

/* ---- formats.c ---- */

/* The first anchor at or after `position`, or `end`. An anchor that `end` truncates counts if it
 * has two characters. */
const char *formats_find_anchor(const char *position, const char *end);

/* Calls the parsers of the anchor at `position` in log->line, until one finds a frame or a mapping.
 * Returns its end, or nullptr. */
const char *formats_parse_frame(struct log *log, const char *position);

/* The same for mappings alone, in any line of the buffer. */
const char *formats_parse_mapping(struct log_map *map, struct scan line, const char *position);

/* ---- fields.c ---- */

/* The start of `rest`, up to the end of the line, or of the enclosing JSON string or colour, and at
 * most FIELD_SIZE bytes. A parser that may yet fail uses this, so that a line with many anchors
 * takes linear time. */
struct scan trim_to_field(struct scan rest);

/* The end of a name that extends to the end of the message, or to an earlier annotation. */
const char *find_name_end(struct scan rest);

/* Takes "+0x1f" or "-0x1f" from the end of `text`. */
bool scan_back_offset(struct scan *text, uint64_t *offset);

/* Takes blanks from the end of `text`, and the no-break spaces with which web pages align columns.
 */
bool scan_back_padding(struct scan *text);

/* Takes `prefix`, a decimal index, `suffix` and blanks from the end of `text`: "#12  ". */
bool scan_back_frame_index(struct scan *text, const char *prefix, const char *suffix,
                           uint64_t *frame_index);

/* Reads 0x and exactly 8 or 16 digits. */
bool scan_padded_address(struct scan *text, uint64_t *address);

/* A frame with a run-time address, in a trace whose frame 0 is the PC. */
struct log_frame create_numbered_frame(struct scan text, uint64_t frame_index, uint64_t address);

/* Reads " (BuildId: 6e15)". */
bool scan_build_id(struct scan *text, struct string_view *build_id);

/* ---- kernel.c ---- */

void kernel_deinit(struct kernel_state *kernel);

#endif
