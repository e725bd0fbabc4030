#include "tools/symbolizer/vdso.h"

#include "format/support/file_io.h"
#include "format/support/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int vdso_copy(unsigned pid, const symdex_mapping *mapping, struct error *error)
{
    size_t size = (size_t)(mapping->limit - mapping->start);
    void *image = memory_allocate(size);
    char *path = string_format("/proc/%u/mem", pid);
    int source = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read =
        source >= 0 && file_read_at(source, image, size, mapping->start) == (ssize_t)size;
    int copy = is_read ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    bool is_copied = copy >= 0 && file_write_all(copy, image, size);
    if (!is_copied)
        error_set_errno(error,
                        "cannot copy the vDSO from %s, which needs permission to trace the process",
                        path);
    if (!is_copied && copy >= 0)
        close(copy);
    if (source >= 0)
        close(source);
    free(path);
    free(image);
    return is_copied ? copy : -1;
}
