/* The converter's part in a search: at once, or deferred until the lookups justify it. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_SEARCH_CONVERT_H
#define SYMDEX_TOOLS_SYMBOLIZER_SEARCH_CONVERT_H

#include "tools/symbolizer/search.h"

/* Takes the binary's entry from the cache, or converts its DWARF. Returns false if it has none. */
bool search_find_entry_or_convert(struct module_search *search);

/* The same for a GSYM file or Go's pclntab. Failing those it converts the symbols, uncached. */
void search_convert_without_dwarf(struct module_search *search);

#endif
