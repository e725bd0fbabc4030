/* Matches source paths by their trailing components. */
#ifndef SYMDEX_QUERY_SEARCH_PATH_SUFFIX_H
#define SYMDEX_QUERY_SEARCH_PATH_SUFFIX_H

/* Whether `path` ends with the components of `suffix`, after `.` and `..` are resolved lexically in
 * both. An absolute `suffix` must be the whole path. A backslash is a separator too. */
bool path_has_suffix(const char *path, const char *suffix);

#endif
