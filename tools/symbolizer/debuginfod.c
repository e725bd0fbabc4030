#include "tools/symbolizer/debuginfod.h"

#include "format/index/sidecar.h"
#include "tools/support/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLIENT_LIBRARY "libdebuginfod.so.1"

/* The client links libcurl and dozens of other libraries, so it is loaded on first use. */
static bool load_client(struct debuginfod *debuginfod)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || strspn(urls, " \t\r\n") == strlen(urls))
        return false;
    void *library = dlopen(CLIENT_LIBRARY, RTLD_LAZY);
    if (library) {
        debuginfod->begin = dlsym(library, "debuginfod_begin");
        debuginfod->end = dlsym(library, "debuginfod_end");
        debuginfod->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
        debuginfod->find_section = dlsym(library, "debuginfod_find_section");
    }
    if (!debuginfod->find_section)
        report_warning("DEBUGINFOD_URLS needs " CLIENT_LIBRARY " from elfutils 0.188 or later: %s",
                       dlerror());
    return debuginfod->find_section != nullptr;
}

char *debuginfod_download(struct debuginfod *debuginfod, const struct identity *id,
                          enum download_kind kind)
{
    if (debuginfod->state == CLIENT_UNLOADED)
        debuginfod->state = load_client(debuginfod) ? CLIENT_READY : CLIENT_DISABLED;
    void *client = debuginfod->state == CLIENT_READY ? debuginfod->begin() : nullptr;
    if (!client)
        return nullptr;
    char *path = nullptr;
    int result = kind == DOWNLOAD_INDEX
                     ? debuginfod->find_section(client, id->bytes, id->size, INDEX_SECTION, &path)
                     : debuginfod->find_debuginfo(client, id->bytes, id->size, &path);
    debuginfod->end(client);
    if (result == -ETIME && !debuginfod->has_timed_out) {
        char hex[ID_TEXT_SIZE];
        report_warning("the debuginfod request for build %s timed out (see DEBUGINFOD_TIMEOUT); "
                       "this process makes no requests for other modules",
                       identity_format_hex(id, hex));
        debuginfod->has_timed_out = true;
    }
    if (result < 0)
        return nullptr;
    close(result);
    return path;
}

void debuginfod_finish_module(struct debuginfod *debuginfod)
{
    if (debuginfod->has_timed_out)
        debuginfod->state = CLIENT_DISABLED;
}
