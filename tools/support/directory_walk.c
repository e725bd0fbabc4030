#include "tools/support/directory_walk.h"

#include "format/support/text.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

static int compare_entry_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* False for an entry that is not visited. */
static bool classify_entry(const FTSENT *node, enum directory_entry_kind *kind)
{
    switch (node->fts_info) {
    case FTS_F:
        *kind = ENTRY_FILE;
        return true;
    case FTS_SL:
        *kind = ENTRY_SYMLINK;
        return true;
    case FTS_D:
        *kind = ENTRY_DIRECTORY;
        return true;
    default:
        *kind = ENTRY_UNREADABLE;
        return node->fts_info == FTS_DNR || node->fts_info == FTS_NS || node->fts_info == FTS_ERR;
    }
}

void directory_walk(const char *root, directory_visitor *visit, void *context)
{
    size_t size = strlen(root);
    while (size > 1 && root[size - 1] == '/')
        size--;
    char *roots[] = {string_copy_prefix(root, size), nullptr};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entry_names);
    for (FTSENT *node; walk && (errno = 0, node = fts_read(walk));) {
        struct directory_entry entry = {.path = node->fts_path,
                                        .is_root = node->fts_level == FTS_ROOTLEVEL,
                                        .system_error = node->fts_errno};
        if (classify_entry(node, &entry.kind) && !visit(context, &entry) &&
            entry.kind == ENTRY_DIRECTORY)
            fts_set(walk, node, FTS_SKIP);
    }
    if (errno)
        visit(context, &(struct directory_entry){root, ENTRY_UNREADABLE, true, errno});
    if (walk)
        fts_close(walk);
    free(roots[0]);
}
