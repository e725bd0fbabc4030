/*
 * Linked into every program of a sanitizer build. A report on standard error is lost when a test
 * expects a failure, or when a client such as pprof starts the program. So tests/e2e/lib.sh names
 * a file for reports. ASAN_OPTIONS would also redirect those of the fixtures that crash on purpose.
 */
#include <sanitizer/common_interface_defs.h>
#include <stdlib.h>

[[gnu::constructor]] static void redirect_reports(void)
{
    const char *path = getenv("SYMDEX_SANITIZER_LOG");
    if (path)
        __sanitizer_set_report_path(path);
}
