/* The command line of llvm-symbolizer, and of llvm-addr2line, which differs in its defaults. */
#include "format/support/text.h"
#include "tools/commands/commands.h"
#include "tools/commands/common/module_options.h"
#include "tools/commands/dialects/llvm.h"
#include "tools/commands/dialects/request.h"
#include "tools/support/arguments.h"

#include <limits.h>
#include <strings.h>
#include <unistd.h>

enum {
    OPTION_ADJUST_VMA = OPTION_OWN,
    OPTION_CACHE_SIZE,
    OPTION_DEBUGINFOD,
    OPTION_DISABLE_GSYM,
    OPTION_FILTER_MARKUP,
    OPTION_GSYM_DIRECTORY,
    OPTION_IGNORED,
    OPTION_NO_DEMANGLE,
    OPTION_NO_INLINES,
    OPTION_OUTPUT_STYLE,
    OPTION_RELATIVE_ADDRESS,
    OPTION_RELATIVE_NAMES,
    OPTION_SKIP_LINE_ZERO,
    OPTION_SOURCE_CONTEXT,
    OPTION_VERBOSE,
};

static const struct command_option options[] = {
    {'e', "obj", "FILE", "the binary or index; otherwise each request names one (also --exe)"},
    {OPTION_BUILD_ID, "build-id", "ID", "find the index by this build ID"},
    {OPTION_OUTPUT_STYLE, "output-style", "STYLE", "LLVM, GNU or JSON"},
    {'a', "addresses", nullptr, "print each address before its response (also --print-address)"},
    {'f', "functions", "[=none|short|linkage]", "print function names"},
    {'C', "demangle", "[=true|false]", "demangle C++, Rust and D names"},
    {OPTION_NO_DEMANGLE, "no-demangle", nullptr, "print linkage names as they are"},
    {'i', "inlines", "[=true|false]", "print the whole inline chain (also --inlining)"},
    {OPTION_NO_INLINES, "no-inlines", nullptr, "print one frame"},
    {'p', "pretty-print", nullptr, "print a frame on one line, or indent JSON"},
    {OPTION_VERBOSE, "verbose", nullptr, "print each field of a frame on a line of its own"},
    {'s', "basenames", nullptr, "leave the directories out of paths"},
    {OPTION_RELATIVE_NAMES, "relativenames", nullptr, "leave the build directory out of paths"},
    {OPTION_SOURCE_CONTEXT, "print-source-context-lines", "N", "show N lines of source"},
    {OPTION_SKIP_LINE_ZERO, "skip-line-zero", nullptr,
     "where the compiler gave no line, estimate one from the row before"},
    {OPTION_ADJUST_VMA, "adjust-vma", "OFFSET", "the binary's addresses were moved by this much"},
    {OPTION_RELATIVE_ADDRESS, "relative-address", nullptr,
     "addresses in PE files are relative to the image base"},
    {OPTION_ARCH, "default-arch", "ARCH", "use this slice of universal Mach-O files"},
    {OPTION_DEBUG_DIRECTORY, "debug-file-directory", "DIR",
     "look for debug files here (also --fallback-debug-path)"},
    {OPTION_DEBUG_FILE, "dsym-hint", "DIR", "try this dSYM bundle first"},
    {OPTION_DWP, "dwp", "FILE", "read split DWARF from this package"},
    {OPTION_GSYM_DIRECTORY, "gsym-file-directory", "DIR",
     "without DWARF, look for FILE.gsym here too"},
    {OPTION_DISABLE_GSYM, "disable-gsym", nullptr, "do not use FILE.gsym"},
    {OPTION_DEBUGINFOD, "debuginfod", nullptr, "ask the servers in DEBUGINFOD_URLS (the default)"},
    {OPTION_NO_DEBUGINFOD, "no-debuginfod", nullptr, "do not ask them"},
    {OPTION_FILTER_MARKUP, "filter-markup", nullptr, "symbolize the markup in standard input"},
    COLOR_OPTION,
    {'v', "version", nullptr, "show the version"},

    {'e', "exe", "FILE", nullptr},
    {'a', "print-address", nullptr, nullptr},
    {'i', "inlining", "[=BOOL]", nullptr},
    {OPTION_DEBUG_DIRECTORY, "fallback-debug-path", "DIR", nullptr},
    {OPTION_CACHE_SIZE, "cache-size", "BYTES", nullptr},
    {OPTION_IGNORED, "dia", nullptr, nullptr},
    {OPTION_IGNORED, "untag-addresses", "[=BOOL]", nullptr},
    {OPTION_IGNORED, "no-untag-addresses", nullptr, nullptr},
    {OPTION_IGNORED, "use-symbol-table", "[=BOOL]", nullptr},
    {},
};

#define REQUESTS_HELP                                                                              \
    "A request is [CODE |DATA |FRAME ][[FILE:|BUILDID:]MODULE] ADDRESS, where ADDRESS may be "     \
    "SYMBOL+OFFSET. With no REQUEST, reads them from standard input. FRAME is always answered "    \
    "as unknown. @FILE reads options from a file.\n\n"                                             \
    "These are accepted and change nothing: --cache-size, --dia, "                                 \
    "--[no-]untag-addresses, --use-symbol-table."

static const struct command_usage symbolizer_usage = {
    .name = "llvm-symbolizer",
    .operands = "[REQUEST...]",
    .description = "Answers as llvm-symbolizer does, from an index. Names, demangling and inline "
                   "chains are on by default, and plain digits are decimal. LLVM_SYMBOLIZER_OPTS "
                   "holds default options.\n\n" REQUESTS_HELP,
    .options = options,
    .is_dialect = true,
};

static const struct command_usage addr2line_usage = {
    .name = "llvm-addr2line",
    .operands = "[REQUEST...]",
    .description = "Answers as llvm-addr2line does, from an index. Names, demangling and inline "
                   "chains are off by default, the style is GNU, and addresses are hex. "
                   "LLVM_ADDR2LINE_OPTS holds default options.\n\n" REQUESTS_HELP,
    .options = options,
    .is_dialect = true,
};

static void add_gsym_directory(struct resolve_options *resolve, const char *directory)
{
    static char *directories; /* lasts as long as the arguments that the other fields borrow */
    STRING_APPEND(&directories, directories ? ":" : "", directory);
    resolve->gsym_directories = directories;
}

/* ---- Option syntax that getopt does not parse ---- */

static bool is_long_name(const char *text)
{
    size_t size = strcspn(text, "=");
    for (const struct command_option *option = options; option->name; option++) {
        if (strlen(option->name) == size && memcmp(option->name, text, size) == 0)
            return true;
    }
    return false;
}

/* Long options once had one dash (-demangle=false), and two letters take '=' (-e=app, -f=short). */
static void add_argument(argument_list *list, const char *argument)
{
    int flags = argument[0] == '-' ? (int)strspn(argument + 1, "aCfips") : 0;
    const char *rest = argument + 1 + flags;
    if (argument[0] == '-' && is_long_name(argument + 1)) {
        VECTOR_PUSH(list, STRING_JOIN("-", argument));
    } else if (argument[0] == '-' && rest[0] == 'e' && rest[1] == '=') {
        VECTOR_PUSH(list, string_format("%.*se", flags + 1, argument));
        VECTOR_PUSH(list, string_copy(rest + 2));
    } else if (flags > 0 && rest[-1] == 'f' && rest[0] == '=') {
        if (flags > 1)
            VECTOR_PUSH(list, string_copy_prefix(argument, (size_t)flags));
        VECTOR_PUSH(list, STRING_JOIN("--functions", rest));
    } else {
        VECTOR_PUSH(list, string_copy(argument));
    }
}

/* The variable's options come first, so that the command line overrides them. */
static void collect_arguments(argument_list *list, const char *variable, int argc, char **argv)
{
    VECTOR_PUSH(list, string_copy(argv[0]));
    const char *value = getenv(variable);
    argument_list defaults = {};
    arguments_split(value ? value : "", &defaults);
    VECTOR_FOR_EACH (word, &defaults) {
        if (**word)
            add_argument(list, *word);
    }
    arguments_free(&defaults);
    for (int i = 1; i < argc; i++)
        add_argument(list, argv[i]);
    VECTOR_PUSH(list, nullptr);
}

/* ---- Options ---- */

struct llvm_settings {
    const struct command_usage *usage;
    struct llvm_options llvm;
    struct printer printer;
    const char *functions;
    bool bare_functions; /* LLVM lets -f beat --functions=KIND, in either order */
    bool filter;
    enum color_choice color;
};

static bool parse_boolean_option(const struct llvm_settings *settings, const char *option,
                                 const char *value)
{
    static const char *const names[] = {"false", "true", "0", "1", nullptr};
    return !value || option_parse_choice(settings->usage, option, value, names) % 2;
}

static uint64_t parse_number_option(const struct llvm_settings *settings, const char *option,
                                    const char *value)
{
    uint64_t result;
    if (!llvm_number_parse(string_view_create(value), &result))
        usage_report_error(settings->usage, "%s takes a number, not '%s'", option, value);
    return result;
}

static bool apply_print_option(struct llvm_settings *settings, int key, const char *value)
{
    struct printer *printer = &settings->printer;
    switch (key) {
    case OPTION_OUTPUT_STYLE:
        printer->style = strcasecmp(value, "JSON") == 0  ? STYLE_JSON
                         : strcasecmp(value, "GNU") == 0 ? STYLE_LLVM_GNU
                                                         : STYLE_LLVM;
        return true;
    case 'a':
        printer->addresses = true;
        return true;
    case 'f':
        settings->functions = value;
        settings->bare_functions |= !value;
        return true;
    case 'C':
    case OPTION_NO_DEMANGLE:
        printer->languages = key == 'C' && parse_boolean_option(settings, "--demangle", value)
                                 ? DEMANGLE_ALL | DEMANGLE_LLVM_FIRST
                                 : 0;
        return true;
    case 'p':
        printer->pretty = true;
        return true;
    case OPTION_VERBOSE:
        printer->verbose = true;
        return true;
    case 's':
    case OPTION_RELATIVE_NAMES:
        printer->basenames = key == 's';
        settings->llvm.flags |= SYMDEX_RELATIVE_PATHS;
        return true;
    case OPTION_SOURCE_CONTEXT: {
        uint64_t lines = parse_number_option(settings, "--print-source-context-lines", value);
        printer->source_lines = (unsigned)MIN(lines, INT_MAX);
        return true;
    }
    case OPTION_COLOR:
        settings->color = option_parse_color(settings->usage, value);
        return true;
    default:
        return false;
    }
}

static void apply_option(struct llvm_settings *settings, int key, const char *value)
{
    struct llvm_options *llvm = &settings->llvm;
    switch (key) {
    case 'e':
        llvm->binary = value;
        break;
    case OPTION_BUILD_ID:
        if (!*value || value[strspn(value, "0123456789abcdefABCDEF")])
            usage_report_error(settings->usage, "--build-id takes hex digits, not '%s'", value);
        llvm->build_id = value;
        break;
    case 'i':
    case OPTION_NO_INLINES:
        llvm->inlines = key == 'i' && parse_boolean_option(settings, "--inlines", value);
        break;
    case OPTION_SKIP_LINE_ZERO:
        llvm->flags |= SYMDEX_NEAREST_PREV;
        break;
    case OPTION_RELATIVE_ADDRESS:
        llvm->has_relative_addresses = true;
        break;
    case OPTION_ADJUST_VMA:
        llvm->adjustment = parse_number_option(settings, "--adjust-vma", value);
        break;
    case OPTION_CACHE_SIZE:
        parse_number_option(settings, "--cache-size", value);
        break;
    case OPTION_DEBUGINFOD:
        llvm->resolve.no_debuginfod = false;
        break;
    case OPTION_DISABLE_GSYM:
        llvm->resolve.ignores_gsym = true;
        break;
    case OPTION_GSYM_DIRECTORY:
        add_gsym_directory(&llvm->resolve, value);
        break;
    case OPTION_FILTER_MARKUP:
        settings->filter = true;
        break;
    case 'v':
        usage_print_version(settings->usage);
    default:
        if (!apply_print_option(settings, key, value))
            resolve_option_apply(key, value, &llvm->resolve);
    }
}

static int run_dialect(struct llvm_settings *settings, int argc, char **argv)
{
    struct llvm_options *llvm = &settings->llvm;
    struct printer *printer = &settings->printer;
    for (int key; (key = option_read_next(settings->usage, argc, argv)) != -1;)
        apply_option(settings, key, optarg);
    if (settings->filter)
        return filter_markup(&llvm->resolve, llvm->binary, printer->languages,
                             color_is_enabled(settings->color, STDOUT_FILENO));
    if (llvm->binary && llvm->build_id)
        usage_report_error(settings->usage, "give either --obj or --build-id");

    const char *functions = settings->bare_functions ? "linkage" : settings->functions;
    printer->functions = strcmp(functions, "none") != 0;
    /* With no names LLVM does not consult the symbols either, just as with short ones. */
    if (!printer->functions || strcmp(functions, "short") == 0)
        llvm->flags |= SYMDEX_SHORT_NAMES;
    printer_init(printer);
    int status = llvm_serve(llvm, printer, argc - optind, argv + optind);
    printer_deinit(printer);
    return status;
}

static int run_with_defaults(struct llvm_settings *settings, const char *variable, int argc,
                             char **argv)
{
    arguments_expand(&argc, &argv);
    argument_list list = {};
    collect_arguments(&list, variable, argc, argv);
    int status = run_dialect(settings, (int)list.count - 1, list.items);
    arguments_free(&list);
    return status;
}

static int run_llvm_symbolizer_command(int argc, char **argv)
{
    struct llvm_settings settings = {
        .usage = &symbolizer_usage,
        .llvm = {.inlines = true},
        .printer = {.style = STYLE_LLVM, .languages = DEMANGLE_ALL | DEMANGLE_LLVM_FIRST},
        .functions = "linkage"};
    return run_with_defaults(&settings, "LLVM_SYMBOLIZER_OPTS", argc, argv);
}

static int run_llvm_addr2line_command(int argc, char **argv)
{
    struct llvm_settings settings = {.usage = &addr2line_usage,
                                     .llvm = {.is_addr2line = true},
                                     .printer = {.style = STYLE_LLVM_GNU},
                                     .functions = "none"};
    return run_with_defaults(&settings, "LLVM_ADDR2LINE_OPTS", argc, argv);
}

const struct command llvm_symbolizer_command = {
    .summary = "symbolize as llvm-symbolizer does",
    .usage = &symbolizer_usage,
    .run = run_llvm_symbolizer_command,
};

const struct command llvm_addr2line_command = {
    .summary = "symbolize as llvm-addr2line does",
    .usage = &addr2line_usage,
    .run = run_llvm_addr2line_command,
};
