/* A depth-first walk of a directory tree, in name order. */
#ifndef SYMDEX_TOOLS_SUPPORT_DIRECTORY_WALK_H
#define SYMDEX_TOOLS_SUPPORT_DIRECTORY_WALK_H

enum directory_entry_kind { ENTRY_FILE, ENTRY_SYMLINK, ENTRY_DIRECTORY, ENTRY_UNREADABLE };

struct directory_entry {
    const char *path; /* valid during the visit */
    enum directory_entry_kind kind;
    bool is_root;
    int system_error; /* errno, for ENTRY_UNREADABLE */
};

/* For ENTRY_DIRECTORY, returns whether to descend. Otherwise the result is ignored. */
typedef bool directory_visitor(void *context, const struct directory_entry *entry);

/* Visits `root`, which may be a file, and everything under it but devices, FIFOs and sockets. Only
 * `root` is followed if it is a symbolic link. A directory that cannot be listed is visited a
 * second time, as ENTRY_UNREADABLE. */
void directory_walk(const char *root, directory_visitor *visit, void *context);

#endif
