#include "tools/symbolizer/demangle.h"
#include "tools/support/output.h"

#include <criterion/criterion.h>

static struct demangler *demangler;
static struct output name;

static void set_up(void)
{
    demangler = demangler_create(DEMANGLE_ALL);
    output_init(&name, OUTPUT_MEMORY);
}

static void tear_down(void)
{
    demangler_destroy(demangler);
    output_deinit(&name);
}

TestSuite(demangle, .init = set_up, .fini = tear_down);

static void repeat(const char *text, size_t count)
{
    while (count-- > 0)
        output_write_string(&name, text);
}

static bool stays_mangled(void)
{
    const char *mangled = output_terminate(&name);
    return demangle(demangler, mangled) == mangled;
}

Test(demangle, each_language_is_read)
{
    static const char *const pairs[][2] = {
        {"_ZN2ns4workEi", "ns::work(int)"},
        {"_ZN2ns4workEi.cold", "ns::work(int) [clone .cold]"},
        {"_ZN2ns4workEi@plt", "ns::work(int)@plt"},
        {"_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE", "core::ptr::drop<T>"},
        {"_RNvNtCs1234_5crate3mod4work", "crate::mod::work"},
        {"_D3app4workFiZv", "app.work(int)"},
        {"_ZNH7Counter9get_totalERKS_", "Counter::get_total(this Counter const&)"},
        {"_Z3getITnDaLi3EEiv@plt", "int get<3>()@plt"},
        {"___Z4workv_block_invoke", "invocation function for block in work()"},
        {"main", "main"},
        {"_Z", "_Z"},
        {"_DYNAMIC", "_DYNAMIC"},
        {"", ""},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        cr_expect_str_eq(demangle(demangler, pairs[i][0]), pairs[i][1]);
}

Test(demangle, a_name_is_worked_out_once)
{
    char copy[] = "_Z4workv";
    const char *first = demangle(demangler, "_Z4workv");
    demangle(demangler, "_Z5otherv");
    cr_assert_eq(demangle(demangler, copy), first);
}

Test(demangle, the_limit_on_length_holds_on_both_sides)
{
    output_write_string(&name, "_Z1f");
    repeat("i", 900);
    cr_assert_not(stays_mangled());
    name.bytes.count = 0;
    output_format(&name, "_Z%d", DEMANGLE_NAME_LIMIT - 9);
    repeat("x", DEMANGLE_NAME_LIMIT - 9);
    output_write_char(&name, 'i');
    cr_assert_eq(name.bytes.count, DEMANGLE_NAME_LIMIT);
    cr_assert_not(stays_mangled());
    output_write_char(&name, 'i');
    cr_assert(stays_mangled());
}

Test(demangle, deep_nesting_does_not_overflow_the_stack)
{
    static const char *const forms[][3] = {
        {"_Z1f", "P", ""},   {"_Z1f", "1aI", "i"},  {"_Z", "Z", ""},        {"_Z1fI", "J", ""},
        {"_Z1f", "F", ""},   {"_Z1fIX", "ng", ""},  {"_Z1fI", "LZ1fI", ""}, {"_Z", "Thn1_", ""},
        {"_Z1fI", "Tt", ""}, {"_RIC1a", "R", "uE"}, {"_D1aF", "P", "Zv"}};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        name.bytes.count = 0;
        output_write_string(&name, forms[i][0]);
        repeat(forms[i][1], (DEMANGLE_NAME_LIMIT - 16) / strlen(forms[i][1]));
        output_write_string(&name, forms[i][2]);
        cr_expect(stays_mangled(), "%s", forms[i][0]);
    }
}

Test(demangle, the_deepest_valid_name_is_printed)
{
    enum { DEPTH = DEMANGLE_NAME_LIMIT - 5 };
    output_write_string(&name, "_Z1f");
    repeat("P", DEPTH);
    output_write_char(&name, 'i');
    cr_assert_eq(strlen(demangle(demangler, output_terminate(&name))), strlen("f(int)") + DEPTH);
}

Test(demangle, llvm_first_selects_the_output_style)
{
    static const char nested_template[] = "_Z1f1aI1bIiEE";
    struct demangler *llvm_first = demangler_create(DEMANGLE_ALL | DEMANGLE_LLVM_FIRST);
    cr_expect_str_eq(demangle(demangler, nested_template), "f(a<b<int> >)");
    cr_expect_str_eq(demangle(llvm_first, nested_template), "f(a<b<int>>)");
    cr_expect_str_eq(demangle(llvm_first, "_RNvNtCs1234_5crate3mod4work"), "crate::mod::work");
    demangler_destroy(llvm_first);
}

/* Each level expands an empty pack over two copies of the level before, and prints nothing. */
Test(demangle, nested_empty_packs_time_out_in_the_llvm_demangler)
{
    struct demangler *llvm_first = demangler_create(DEMANGLE_ALL | DEMANGLE_LLVM_FIRST);
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    output_write_string(&name, "_Z1fIJEEvT_");
    for (unsigned i = 0, previous = 0; i < 12; i++, previous += 3) {
        output_write_string(&name, "DpFvT_");
        for (unsigned copy = 0; copy < 8; copy++)
            output_format(&name, "S%c_", digits[previous]);
        output_write_char(&name, 'E');
    }
    const char *mangled = output_terminate(&name);
    cr_expect_eq(demangle(llvm_first, mangled), mangled);
    cr_expect_str_eq(demangle(llvm_first, "_Z1fv"), "f()");
    demangler_destroy(llvm_first);
}

/* Each parameter is a pair of the one before, so the text doubles. */
static void add_doubling_name(unsigned levels)
{
    name.bytes.count = 0;
    output_write_string(&name, "_Z1f1aIiiE");
    for (unsigned i = 0; i < levels; i++) {
        char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        output_format(&name, "S_IS%c_S%c_E", digit, digit);
    }
}

Test(demangle, a_name_that_stands_for_gigabytes_stays_mangled)
{
    add_doubling_name(14);
    cr_assert_not(stays_mangled());
    add_doubling_name(35);
    cr_assert(stays_mangled());
}

Test(demangle, a_name_that_takes_years_to_print_nothing_stays_mangled)
{
    for (int levels = 34; levels >= 10; levels -= 24) {
        name.bytes.count = 0;
        output_write_string(&name, "_Z1fDp1aI1bIiiE");
        for (int i = 1; i <= levels; i++) {
            char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
            output_format(&name, "S0_IS%c_S%c_E", digit, digit);
        }
        output_write_char(&name, 'E');
        cr_expect_eq(stays_mangled(), levels > 10);
    }
    cr_expect_str_eq(demangle(demangler, "_RNvMINtC1a1bFG0_EuEu1c"), "<()>::c");
    name.bytes.count = 0;
    output_write_string(&name, "_RNvMINtC1a1bFGzzzzzzzz_EuEu1c");
    cr_expect(stays_mangled());
}
