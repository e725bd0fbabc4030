/* The state of the filter in one log, and the resolver to which every format passes its frames. */
#ifndef SYMDEX_TOOLS_COMMANDS_FILTER_LOG_H
#define SYMDEX_TOOLS_COMMANDS_FILTER_LOG_H

#include "tools/commands/filter/escapes.h"
#include "tools/commands/filter/log_input.h"
#include "tools/commands/filter/log_map.h"
#include "tools/commands/filter/lto_symbols.h"
#include "tools/commands/filter/markup.h"
#include "tools/commands/filter/validation.h"

/* What earlier frames of a trace determine about later ones. */
struct trace_state {
    uint64_t pc;           /* the faulting address, if the log states it; else 0 */
    uint64_t bias;         /* of the module in the last of glibc's frames that was located */
    bool after_trampoline; /* the last frame was the return from a signal handler */
    bool is_adjusted;      /* the program had subtracted 1 from that trampoline's address */
};

struct kernel_state {
    char *image, *modules; /* where its debug package has them, once the log names a release */
    char *pc;              /* "function+offset", where the call trace will repeat it */
    char *build_id;        /* of the image, if the header of the oops has it */
    bool is_after_entry;   /* the last frame was an exception entry, which the saved PC follows */
};

/* What `perf script` prints as the address of a frame in a call chain. */
enum perf_address_kind { PERF_ADDRESS_UNKNOWN, PERF_ADDRESS_FILE_OFFSET, PERF_ADDRESS_RUN_TIME };

struct log {
    struct log_input input;
    struct log_map map;
    struct frame_resolver resolver;
    struct address_space *space; /* for bare addresses; may be nullptr */
    struct markup markup;
    struct trace_state trace;
    struct validation validation;
    struct kernel_state kernel;
    struct lto_symbols lto_symbols;
    enum perf_address_kind perf_address_kind;
    struct output *output; /* the resolver's */
    const char *copied;    /* the input up to here has been written, or replaced */
    const char *end;       /* of the batch */
    const char *consumed;  /* the end of the last frame */
    const char *annotated; /* the end of the last frame that was annotated */
    const char *trace_end; /* the end of the last line of the current trace, or nullptr */
    const char *start;     /* of the batch */
    const char *skipped;   /* the end of the last frame that the input has annotated already */
    struct scan line;      /* around the anchor, without its ending */
    bool crlf;
    bool has_frame;              /* a frame has been recognized, whether or not it was symbolized */
    bool has_unmapped_address;   /* an address in no mapping has been reported */
    char saved_line[FIELD_SIZE]; /* the last nonblank line before `start` */
    size_t saved_line_size;
    char module_path[FIELD_SIZE]; /* of the last log_open_module, which its site borrows */
};

enum frame_role {
    ROLE_INFERRED,       /* a return address, unless it is a signal's trampoline or follows one */
    ROLE_PC,             /* the innermost frame, or one that a signal interrupted */
    ROLE_ADJUSTED,       /* a return address that the program has moved back into its call */
    ROLE_MAYBE_ADJUSTED, /* a return address, or the byte before one */
};

struct log_frame;

/* Finds a frame's module and link-time address. After a failure, which it reports, `site` has no
 * index. Returns what the lookup shows about the build: usually EVIDENCE_NONE. */
typedef enum evidence frame_locator(struct log *log, struct log_frame *frame,
                                    struct module_address *site);

/* A frame as a format's parser reads it. A view is empty if the frame lacks that field. */
struct log_frame {
    struct scan text;      /* the annotation follows it */
    frame_locator *locate; /* interprets `address` and `offset` */
    enum frame_role role;
    bool continues_trace; /* even if other lines separate it from the previous frame */
    bool has_offset;      /* for locate_dladdr_offset */
    bool is_deleted;      /* the file at `path` is not the module */
    uint64_t address;     /* run-time */
    uint64_t offset;
    struct string_view path, build_id, symbol;
};

/* Finds the frame's module, annotates the frame and adds it to its trace. Returns frame->text.end.
 */
const char *log_resolve_frame(struct log *log, struct log_frame *frame);

frame_locator locate_link_address; /* `offset` is the link-time address */
frame_locator locate_load_offset;  /* `offset` counts from the module's load address */
frame_locator locate_file_offset;
frame_locator locate_dladdr_offset; /* `offset` counts from `symbol`, or else from the load bias */
frame_locator locate_run_time_address; /* by the user's address space, or else a map in the log */

/* As log_map_find, for the frame that is being parsed. */
const struct log_mapping *log_find_mapping(struct log *log, const struct map_query *query);

/* Locates frame->address in a mapping from the log, whose path and build ID the frame takes. */
enum evidence locate_in_mapping(struct log *log, struct log_frame *frame,
                                const struct log_mapping *mapping, struct module_address *site);

/* Reports the first run-time address of the log that is in no known mapping. */
void log_report_unmapped(struct log *log, uint64_t address);

/* Opens the module that a frame's `path` and `build_id` name. Warns of a failure. */
bool log_open_module(struct log *log, const struct log_frame *frame, struct module_address *site);

/* Warns that `site` is in another build than the one that wrote the log. Returns EVIDENCE_MISMATCH.
 */
[[gnu::format(printf, 3, 4)]]
enum evidence log_report_mismatch(struct log *log, const struct module_address *site,
                                  const char *format, ...);

/* The last nonblank line before `line`, without trailing white space. May be empty. */
struct scan log_get_previous_line(const struct log *log, struct scan line);

/* The line after log->line, if the batch has it; else empty. At most FIELD_SIZE bytes. */
struct scan log_get_next_line(const struct log *log);

/* Keeps the last line of the batch for log_get_previous_line. */
void log_save_last_line(struct log *log);

/* Writes the input up to `end`. */
void log_copy(struct log *log, const char *end);

/* If `frame` is between quotes, escapes the output from offset `annotation_start` on, as for JSON.
 */
void log_escape_annotation(struct log *log, struct scan frame, size_t annotation_start);

/* Looks a site up, and writes the result after `frame`. A second result for one frame is written
 * as an alternative to the first. */
void log_annotate(struct log *log, struct scan frame, const struct module_address *site,
                  unsigned flags);

/* As log_annotate, for a link-time address that does not come from a symbol of the index. */
void log_annotate_address(struct log *log, struct scan frame, struct module_address site,
                          unsigned flags);

/* As address_space_find, with a warning for a failure. The site then has no index. */
bool log_find_address(struct log *log, uint64_t address, unsigned flags,
                      struct module_address *site);

/* The lookup flags of the trace's next frame: whether it is a return address. */
unsigned trace_get_flags(const struct trace_state *trace, const struct log_frame *frame);

/* Whether log->line is the line of the last frame, or the next. */
bool trace_is_continued(const struct log *log);

/* Starts the record of a frame that ends at `frame_end`, for validation_add_frame. A frame that is
 * not on the line of the last one, or on the next, starts a new trace. `site` may have no index. */
struct checked_frame trace_begin_frame(struct log *log, const char *frame_end,
                                       const struct module_address *site);

/* Annotates a located frame according to its role, and adds it to its trace. `site` may have no
 * index. `evidence` is the locator's. */
void trace_add_frame(struct log *log, const struct log_frame *frame, struct module_address *site,
                     enum evidence evidence);

#endif
