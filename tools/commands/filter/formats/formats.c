/* The table of log formats, and the search for their anchors. */
#include "tools/commands/filter/formats/formats.h"

#include "format/support/hints.h"

#include <endian.h>

struct log_format {
    /* At least two characters, of which the first three should be rare in other text. As the
     * second, a digit matches any digit, and a letter matches in either case. */
    const char *anchor;
    /* For "0x", which many formats share: the nonblank character before the number and the one
     * after it, or 0 for any. A digit matches any digit. They only save calls of the parser. */
    char previous, next;
    frame_parser *parse_frame;
    mapping_parser *parse_mapping; /* an entry has one of the two */
};

/* Of entries with the same anchor, the first whose parser matches takes it. */
static const struct log_format formats[] = {
    {"0x", .previous = '[', .next = ']', .parse_frame = parse_python_frame},
    {"0x", .previous = '[', .next = ']', .parse_frame = parse_std_stacktrace_frame},
    {"0x", .previous = '[', .next = ']', .parse_frame = parse_glibc_frame},
    {"0x", .previous = '+', .next = '/', .parse_frame = parse_kernel_frame},
    {"0x", .previous = '+', .next = ')', .parse_frame = parse_sanitizer_frame},
    {"0x", .previous = '+', .next = ']', .parse_frame = parse_jvm_frame},
    {"0x", .previous = ':', .next = '-', .parse_frame = parse_rust_frame},
    {"0x", .previous = ':', .parse_frame = parse_wasm_frame},
    {"0x", .previous = ':', .parse_frame = parse_node_frame},
    {"0x", .previous = '@', .parse_frame = parse_glog_frame},
    {"0x", .previous = '#', .parse_frame = parse_boost_frame},
    {"0x", .previous = '0', .parse_frame = parse_systemd_frame},
    {"0x", .next = 'i', .parse_frame = parse_gdb_frame},
    {"0x", .previous = '0', .parse_frame = parse_eu_stack_frame},
    {"0x", .previous = '@', .next = '+', .parse_frame = parse_eu_stack_build_id},
    {"0x", .parse_frame = parse_apple_frame},
    {"0x", .next = '-', .parse_mapping = parse_apple_image},
    {"0x", .next = '0', .parse_mapping = parse_gdb_mapping},
    {"0x", .previous = '[', .next = '(', .parse_mapping = parse_perf_mapping},
    {"#0", .parse_frame = parse_android_frame},
    {"#0", .parse_frame = parse_kernel_release},
    {"[<", .parse_frame = parse_kernel_address},
    {"{{", .parse_frame = parse_markup_element},
    {"(/", .parse_frame = parse_perf_frame},
    {"([", .parse_frame = parse_perf_frame},
    {"sp ", .parse_frame = parse_segfault_frame},
    {"sp:", .parse_frame = parse_segfault_frame},
    {"-xp ", .parse_mapping = parse_proc_mapping},
    {"ld-id", .parse_mapping = parse_systemd_module},
};

/* Unrolling a loop over `formats` turns the anchors into constants, and merges equal ones. */
#define UNROLL_FORMATS _Pragma("GCC unroll 64")

/* The bits that must match, for a character that stands for its class. */
ALWAYS_INLINE unsigned char get_character_mask(char character)
{
    return ascii_is_digit(character) ? 0xf0 : ascii_is_letter(character) ? 0xdf : 0xff;
}

ALWAYS_INLINE bool matches_character(char expected, char actual)
{
    return ((expected ^ actual) & get_character_mask(expected)) == 0;
}

/* `position` has at least two characters before `end`. */
ALWAYS_INLINE bool matches_anchor(const char *anchor, const char *position, const char *end)
{
    return position[0] == anchor[0] && matches_character(anchor[1], position[1]) &&
           (!anchor[2] || memcmp(position + 2, anchor + 2,
                                 MIN(strlen(anchor), (size_t)(end - position)) - 2) == 0);
}

static bool is_anchor(const char *position, const char *end)
{
    UNROLL_FORMATS
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        if (matches_anchor(formats[i].anchor, position, end))
            return true;
    }
    return false;
}

static const char *find_anchor_scalar(const char *position, const char *end)
{
    for (; end - position > 1; position++) {
        if (is_anchor(position, end))
            return position;
    }
    return end;
}

/* The first anchor at a byte of `block` whose byte in `words` is 0xff, or nullptr. */
ALWAYS_INLINE const char *find_marked_anchor(const uint64_t *words, size_t word_count,
                                             const char *block, const char *end)
{
    uint64_t any_bits = 0;
    for (size_t i = 0; i < word_count; i++)
        any_bits |= words[i];
    for (size_t i = 0; UNLIKELY(any_bits) && i < word_count; i++) {
        for (uint64_t bits = le64toh(words[i]) & 0x0101010101010101; bits; bits &= bits - 1) {
            const char *candidate = block + i * sizeof *words + __builtin_ctzll(bits) / 8;
            if (is_anchor(candidate, end))
                return candidate;
        }
    }
    return nullptr;
}

/* Compares the first three characters of each anchor at `width` positions at once. A macro, because
 * GCC compiles a vector that is wider than the target's registers to scalar code. */
#define DEFINE_FIND_ANCHOR(name, width)                                                            \
    static const char *name(const char *position, const char *end)                                 \
    {                                                                                              \
        typedef unsigned char simd_bytes [[gnu::vector_size(width)]];                              \
        for (; end - position >= (width) + 2; position += (width)) {                               \
            simd_bytes first, second, third, matches = {};                                         \
            memcpy(&first, position, width);                                                       \
            memcpy(&second, position + 1, width);                                                  \
            memcpy(&third, position + 2, width);                                                   \
            UNROLL_FORMATS                                                                         \
            for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {                                     \
                const unsigned char *anchor = (const unsigned char *)formats[i].anchor;            \
                unsigned char mask = get_character_mask(formats[i].anchor[1]);                     \
                auto match =                                                                       \
                    (first == anchor[0]) & ((second & mask) == (unsigned char)(anchor[1] & mask)); \
                matches |= (simd_bytes)(anchor[2] ? match & (third == anchor[2]) : match);         \
            }                                                                                      \
            uint64_t words[(width) / 8];                                                           \
            memcpy(words, &matches, width);                                                        \
            const char *found = find_marked_anchor(words, ARRAY_SIZE(words), position, end);       \
            if (found)                                                                             \
                return found;                                                                      \
        }                                                                                          \
        return find_anchor_scalar(position, end);                                                  \
    }

DEFINE_FIND_ANCHOR(find_anchor_128, 16)

#ifdef __x86_64__
[[gnu::target("avx2")]] static const char *find_anchor_avx2(const char *position, const char *end);
DEFINE_FIND_ANCHOR(find_anchor_avx2, 32)
#endif

const char *formats_find_anchor(const char *position, const char *end)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return find_anchor_avx2(position, end);
#endif
    return find_anchor_128(position, end);
}

static struct log_anchor create_anchor(struct scan line, const char *position)
{
    return (struct log_anchor){
        .before = {position - MIN(position - line.start, FIELD_SIZE), position},
        .after = {position, line.end},
    };
}

/* The characters that log_format.previous and log_format.next describe; 0 at an end of the line. */
struct adjacent_characters {
    char previous, next;
};

static struct adjacent_characters get_adjacent_characters(struct log_anchor anchor)
{
    scan_back_padding(&anchor.before);
    if (scan_text(&anchor.after, "0x") || scan_text(&anchor.after, "0X"))
        scan_while(&anchor.after, ascii_is_hex_digit);
    scan_blanks(&anchor.after);
    return (struct adjacent_characters){
        .previous = (char)(scan_get_size(anchor.before) > 0 ? anchor.before.end[-1] : 0),
        .next = (char)(scan_get_size(anchor.after) > 0 ? *anchor.after.start : 0)};
}

ALWAYS_INLINE bool matches_format(const struct log_format *format, struct scan text,
                                  struct adjacent_characters adjacent)
{
    return (!format->previous || matches_character(format->previous, adjacent.previous)) &&
           (!format->next || matches_character(format->next, adjacent.next)) &&
           matches_anchor(format->anchor, text.start, text.end);
}

/* Parses only mappings if `log` is nullptr. */
static const char *parse_anchor(struct log *log, struct log_map *map, struct log_anchor anchor)
{
    struct adjacent_characters adjacent = get_adjacent_characters(anchor);
    const char *end = nullptr;
    UNROLL_FORMATS
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        if (end || !matches_format(&formats[i], anchor.after, adjacent))
            continue;
        if (formats[i].parse_frame) {
            end = log ? formats[i].parse_frame(log, anchor) : nullptr;
            continue;
        }
        struct log_mapping mapping = {};
        end = formats[i].parse_mapping(anchor, &mapping);
        if (end)
            log_map_add(map, anchor.after.start, mapping);
    }
    return end;
}

const char *formats_parse_mapping(struct log_map *map, struct scan line, const char *position)
{
    return parse_anchor(nullptr, map, create_anchor(line, position));
}

const char *formats_parse_frame(struct log *log, const char *position)
{
    struct log_anchor anchor = create_anchor(log->line, position);
    anchor.before.start = MAX(anchor.before.start, log->consumed);
    const char *end = parse_anchor(log, &log->map, anchor);
    scan_back_text(&anchor.before, "[");
    if (!end && scan_back_text(&anchor.before, NO_BREAK_SPACE))
        frame_resolver_warn(
            &log->resolver,
            "a line with no-break spaces (U+00A0) may hold a frame; replace them with spaces");
    return end;
}
