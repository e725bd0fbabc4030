#include "tools/commands/addresses/function_names.h"

#include "tools/support/scan.h"
#include "tools/symbolizer/demangle.h"
#include "tools/symbolizer/name_resolver.h"

struct name_search {
    const char *requested;
    bool has_scope;                         /* otherwise it matches no nested name (`_ZN`) */
    VECTOR(struct string_view) identifiers; /* that a matching mangled name must contain */
    struct demangler *demangler;
    struct output stem;
    VECTOR(char *) names; /* the result */
};

/* Whether the demangler can print `identifier` for a mangled name that does not spell it out. */
static bool has_abbreviation(struct string_view identifier)
{
    static const char *const abbreviated[] = {
        "std",           "allocator", "string",        "basic_string", "istream",
        "basic_istream", "ostream",   "basic_ostream", "iostream",     "basic_iostream",
        "decltype",      "__vector",  "this",
    };
    for (size_t i = 0; i < ARRAY_SIZE(abbreviated); i++)
        if (string_view_equals_string(identifier, abbreviated[i]))
            return true;
    return false;
}

static bool is_identifier_byte(char byte)
{
    return ascii_is_identifier(byte) || (uint8_t)byte >= 0x80;
}

/* Collects the scopes and the function's own identifier. Demangling every name of a large C++
 * program takes seconds, and a substring search for these excludes nearly all. */
static void collect_identifiers(struct name_search *search)
{
    struct scan scan = scan_create(string_view_create(search->requested));
    bool follows_scope = false;
    for (long depth = 0; scan.start < scan.end;) {
        struct scan word = scan_create(scan_while(&scan, is_identifier_byte));
        if (word.start == word.end) {
            char byte = *scan.start++;
            depth += (strchr("<({[", byte) != nullptr) - (strchr(">)}]", byte) != nullptr);
            follows_scope = strchr(":.~", byte) != nullptr;
            continue;
        }
        /* Rust encodes an identifier that is not ASCII in Punycode. */
        struct string_view identifier = scan_while(&word, ascii_is_identifier);
        if (string_view_equals_string(identifier, "operator"))
            return;
        bool is_name = follows_scope || (scan.start < scan.end && strchr(":<(", *scan.start));
        if (depth == 0 && is_name && word.start == word.end && !has_abbreviation(identifier))
            VECTOR_PUSH(&search->identifiers, identifier);
    }
}

/* Whether `text` is one whole template argument list. */
static bool is_template_argument_list(struct scan text)
{
    if (!scan_text(&text, "<"))
        return false;
    long depth = 1;
    for (; text.start < text.end && depth > 0; text.start++)
        depth += (*text.start == '<') - (*text.start == '>');
    return depth == 0 && text.start == text.end;
}

static bool matches_variant(const char *requested, struct string_view variant)
{
    struct scan rest = scan_create(variant);
    for (; *requested; requested++) {
        scan_blanks(&rest);
        if (is_blank(*requested))
            continue;
        if (rest.start == rest.end || *rest.start != *requested)
            return false;
        rest.start++;
    }
    scan_blanks(&rest);
    return rest.start == rest.end || is_template_argument_list(rest);
}

static bool matches_demangled(const char *requested, const char *demangled)
{
    struct string_view variants[NAME_VARIANTS_MAX];
    size_t count = demangled_name_get_variants(demangled, variants);
    for (size_t i = 0; i < count; i++)
        if (matches_variant(requested, variants[i]))
            return true;
    return false;
}

static int add_name_if_matching(void *context, const char *name)
{
    struct name_search *search = context;
    if (!search->has_scope && strncmp(name, "_ZN", strlen("_ZN")) == 0)
        return 0;
    size_t size = strlen(name);
    VECTOR_FOR_EACH (identifier, &search->identifiers)
        if (!memmem(name, size, identifier->text, identifier->size))
            return 0;
    const char *demangled = demangle(search->demangler, name);
    if (demangled == name)
        return 0;
    if (matches_demangled(search->requested, demangled)) {
        VECTOR_PUSH(&search->names, string_copy(name));
        return 0;
    }
    /* A clone such as `.isra.0` may be the function's only symbol. */
    const char *clone = strstr(demangled, " [clone .");
    if (!clone)
        return 0;
    struct string_view stem = {demangled, (size_t)(clone - demangled)};
    if (matches_demangled(search->requested, string_view_terminate(stem, &search->stem))) {
        VECTOR_PUSH(&search->names, string_copy_prefix(name, strcspn(name, ".")));
        VECTOR_PUSH(&search->names, string_copy(name));
    }
    return 0;
}

/* An unqualified identifier is the demangled name only of a C++ function at global scope, whose
 * mangled name starts with it. Any other name needs a scan of the C++, Rust and D names. */
static symdex_status add_mangled_names(struct name_search *search, const symdex *index)
{
    struct scan scan = scan_create(string_view_create(search->requested));
    size_t size = scan_while(&scan, ascii_is_identifier).size;
    bool is_identifier = scan.start == scan.end;
    static const char *const global_prefixes[] = {"_Z", "_ZL", nullptr};
    static const char *const language_prefixes[] = {"_Z", "_R", "_D", nullptr};
    symdex_status status = SYMDEX_OK;
    for (const char *const *prefix = is_identifier ? global_prefixes : language_prefixes;
         *prefix && status == SYMDEX_OK; prefix++) {
        char *text = is_identifier ? string_format("%s%zu%s", *prefix, size, search->requested)
                                   : string_copy(*prefix);
        status = symdex_list_names(index, text, add_name_if_matching, search);
        free(text);
    }
    return status;
}

symdex_status find_function_ranges(const symdex *index, const char *name, unsigned flags,
                                   symdex_visitor *visit, void *context)
{
    struct name_search search = {.requested = name,
                                 .has_scope = strstr(name, "::") != nullptr,
                                 .demangler = demangler_create(DEMANGLE_ALL)};
    output_init(&search.stem, OUTPUT_MEMORY);
    VECTOR_PUSH(&search.names, string_copy(name));
    collect_identifiers(&search);
    bool is_mangled = demangle(search.demangler, name) != name;
    symdex_status status = is_mangled ? SYMDEX_OK : add_mangled_names(&search, index);
    if (status == SYMDEX_OK)
        status = symdex_find_function(index, (const char *const *)search.names.items,
                                      search.names.count, flags, visit, context);
    VECTOR_FOR_EACH (item, &search.names)
        free(*item);
    VECTOR_FREE(&search.names);
    VECTOR_FREE(&search.identifiers);
    output_deinit(&search.stem);
    demangler_destroy(search.demangler);
    return status;
}
