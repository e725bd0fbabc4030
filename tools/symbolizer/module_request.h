/* A module as a log or a process names it. */
#ifndef SYMDEX_TOOLS_SYMBOLIZER_MODULE_REQUEST_H
#define SYMDEX_TOOLS_SYMBOLIZER_MODULE_REQUEST_H

/* What is known of a module. Any field but `path` may be nullptr. */
struct module_request {
    const char *path;     /* as the log or the process has it */
    const char *name;     /* what a copy of it is called, if not the path's last part */
    const char *build_id; /* lower-case hex */
    const char *arch;
    const char *directory; /* where else to look by name, under the sysroot */
    const char *original;  /* the very file that a running process has mapped */
    const char *stale;     /* if the file now at `path` is not the module: why */
    bool is_unnamed;       /* `path` is a placeholder: a file of any name may have the build ID */
};

#endif
