/* Tells whether a symbol and a DIE mean the same function, where their address cannot. */
#ifndef SYMDEX_CONVERT_MODEL_SYMBOL_NAMES_H
#define SYMDEX_CONVERT_MODEL_SYMBOL_NAMES_H

#include "format/support/string_view.h"

/* For a window that reads symbols' names in no order. */
enum { SYMBOL_NAME_READ_SIZE = 256 };

/* A function's linkage name, or else its source name. Every text here is terminated. */
struct function_name {
    struct string_view text;
    bool is_linkage_name;
};

/* Whether `symbol` is `name`, a clone such as `name.cold`, or another variant of one constructor.
 */
bool names_are_variants(struct string_view symbol, struct string_view name);

bool symbol_names_function(struct string_view symbol, struct function_name name);

/* Whether `symbol` is the function's name after `objcopy --prefix-symbols`, with a prefix that ends
 * in an underscore. */
bool symbol_is_prefixed_name(struct string_view symbol, struct function_name name);

#endif
