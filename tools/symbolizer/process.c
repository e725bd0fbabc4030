#include "tools/symbolizer/process.h"

#include "convert/container/container.h"
#include "format/object/debug_file_paths.h"
#include "format/support/hints.h"
#include "format/support/memory.h"
#include "format/support/text.h"
#include "tools/symbolizer/candidate_list.h"
#include "tools/symbolizer/maps.h"
#include "tools/symbolizer/vdso.h"

#include <inttypes.h>
#include <unistd.h>

/* How far a binary's code may be from its other mappings, counted in regions. */
enum { CODE_REGION_DISTANCE_MAX = 16 };

/* Which file a region shows. Worked out when an address first falls in it. */
struct region_file {
    bool known;
    bool is_probed; /* for being a ZIP archive */
    char *original;
    char *build_id;
    const char *stale;
};

struct process {
    unsigned pid;     /* 0 for a saved map */
    bool has_sysroot; /* the files come from a sysroot, so their inodes and times say nothing */
    struct maps maps;
    struct region_file *region_files; /* one a region */
    struct module_locator *locator;
    int vdso_fd; /* -1 until an address is in the vDSO */
};

bool placement_error_set(symdex_status status, const char *path, struct error *error)
{
    switch (status) {
    case SYMDEX_AMBIGUOUS:
        return error_set(error, ERROR_INVALID_ARGUMENT,
                         "%s: ambiguous: more than one segment loads that part of the "
                         "file; give the load address with --base",
                         path);
    case SYMDEX_NO_FILE_OFFSETS:
        return error_set(error, ERROR_NOT_FOUND,
                         "%s: a debug file has no file offsets; name the binary itself, "
                         "or give its load address with --base",
                         path);
    case SYMDEX_NOT_FOUND:
        return error_set(error, ERROR_MISMATCH,
                         "%s: no segment fits that mapping; is it another build?", path);
    default:
        return error_set(error, status == SYMDEX_NO_MEMORY ? ERROR_NO_MEMORY : ERROR_MALFORMED,
                         "%s: %s", path, symdex_status_text(status));
    }
}

/* The kernel's links reach a file that is in a container, or deleted. map_files needs privileges.
 */
static char *find_original(unsigned pid, const struct region *region)
{
    char *links[] = {
        string_format("/proc/%u/root%s", pid, region->path),
        string_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, region->mapping.start,
                      region->mapping.limit),
        string_format("/proc/%u/exe", pid),
    };
    char *original = nullptr;
    for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
        struct stat status;
        if (!original && stat(links[i], &status) == 0 && status.st_ino == region->inode)
            original =
                string_copy(paths_are_same_file(links[i], region->path) ? region->path : links[i]);
        free(links[i]);
    }
    return original;
}

static bool is_later(struct timespec time, struct timespec than)
{
    return time.tv_sec != than.tv_sec ? time.tv_sec > than.tv_sec : time.tv_nsec > than.tv_nsec;
}

/* Device numbers are no evidence: on btrfs and overlays, stat and the map disagree about them.
 * A rebuilt file often gets its predecessor's inode, which leaves only its time to give it away. */
static const char *get_stale_reason(const struct process *process, const struct region *region)
{
    if (region->deleted)
        return "was deleted or replaced after the process mapped it; name a copy of the old file";
    struct stat status;
    if (process->has_sysroot || (region->inode == 0 && !region->is_from_gdb) ||
        stat(region->path, &status) != 0)
        return nullptr;
    if ((region->is_from_gdb || status.st_ino == region->inode) &&
        (process->maps.saved.tv_sec == 0 || !is_later(status.st_mtim, process->maps.saved)))
        return nullptr;
    return "was replaced after the process mapped it, or the map is another machine's; name a copy "
           "of the old file, or pass --sysroot / if it is the same build";
}

static struct region_file *get_region_file(const struct process *process,
                                           const struct region *region)
{
    return &process->region_files[region - process->maps.regions.items];
}

/* Takes ownership of `original`, which may be nullptr. */
static void set_original(struct region_file *region_file, char *original)
{
    char id[ID_TEXT_SIZE];
    free(region_file->original);
    free(region_file->build_id);
    *region_file = (struct region_file){
        .known = true, .is_probed = region_file->is_probed, .original = original};
    if (original && file_read_build_id(original, nullptr, id) && *id)
        region_file->build_id = string_copy(id);
}

static struct module_request get_request(const struct process *process, const struct region *region)
{
    struct region_file *region_file = get_region_file(process, region);
    if (!region_file->known) {
        set_original(region_file, process->pid ? find_original(process->pid, region) : nullptr);
        if (!region_file->original)
            region_file->stale = get_stale_reason(process, region);
    }
    return (struct module_request){.path = region->path,
                                   .build_id = region_file->build_id,
                                   .original = region_file->original,
                                   .stale = region_file->stale};
}

static bool open_region(struct process *process, const struct region *region,
                        struct module_address *site, struct error *error)
{
    struct module_request request = get_request(process, region);
    return module_locator_open(process->locator, &request, site, error);
}

static bool is_same_file(const struct region *first, const struct region *second)
{
    return first->path && second->path && first->inode == second->inode &&
           strcmp(first->path, second->path) == 0;
}

/* ---- Regions that the map does not name a binary for ---- */

struct zip_mapping {
    struct process *process;
    struct region region; /* one of the archive's, with its own copy of the path */
    const char *local_path;
};

/* A member_visitor that renames the regions of a stored member, and makes their offsets its own. */
static bool assign_member(void *context, const char *name, const struct container_member *member)
{
    const struct zip_mapping *archive = context;
    if (member->encoding != MEMBER_STORED || member->offset % PAGE_SIZE_MIN != 0)
        return false;
    VECTOR_FOR_EACH (region, &archive->process->maps.regions) {
        if (region->mapping.file_offset - member->offset >= member->size ||
            !is_same_file(region, &archive->region))
            continue;
        region->mapping.file_offset -= member->offset;
        STRING_APPEND(&region->path, ZIP_MEMBER_SEPARATOR, name);
        set_original(get_region_file(archive->process, region),
                     STRING_JOIN(archive->local_path, ZIP_MEMBER_SEPARATOR, name));
    }
    return false;
}

/* Android maps a library straight from its APK. Returns whether `region`'s file is such an archive,
 * whose regions are then those of its members. */
static bool expand_zip_archive(struct process *process, const struct region *region,
                               struct error *error)
{
    struct region_file *region_file = get_region_file(process, region);
    if (region_file->is_probed)
        return false;
    struct module_request request = get_request(process, region);
    char *path = module_locator_find_container(process->locator, &request);
    struct stat status;
    int fd = path && file_is_zip(path) ? file_open(path, error, &status) : -1;
    if (fd >= 0) {
        struct zip_mapping archive = {process, *region, path};
        archive.region.path = string_copy(region->path);
        container_visit_members(&(struct container_file){fd, (uint64_t)status.st_size, path},
                                assign_member, &archive, error);
        free(archive.region.path);
        close(fd);
    }
    region_file->is_probed = !error_is_set(error);
    free(path);
    return fd >= 0;
}

/* Gives a live process's vDSO a file. A saved map's may be another kernel's, so it stays unknown.
 */
static bool attach_vdso(struct process *process, const struct region *region, struct error *error)
{
    if (!region->is_vdso || !process->pid || process->vdso_fd >= 0)
        return true;
    process->vdso_fd = vdso_copy(process->pid, &region->mapping, error);
    if (process->vdso_fd < 0)
        return false;
    process->maps.regions.items[region - process->maps.regions.items].path = string_copy("[vdso]");
    set_original(get_region_file(process, region),
                 string_format("/proc/self/fd/%d", process->vdso_fd));
    return true;
}

/* ---- Placement ---- */

static bool is_code_of_file(const struct region *code, const struct region *region)
{
    return (code->mapping.permissions & SYMDEX_EXECUTE) && !code->overlaps_another &&
           is_same_file(code, region);
}

/* The nearest executable mapping of the same file. nullptr if that is mapped only as data. */
static const struct region *find_code(const struct maps *maps, const struct region *region)
{
    size_t region_index = (size_t)(region - maps->regions.items);
    for (size_t step = 0; step <= CODE_REGION_DISTANCE_MAX; step++) {
        if (step <= region_index && is_code_of_file(region - step, region))
            return region - step;
        if (region_index + step < maps->regions.count && is_code_of_file(region + step, region))
            return region + step;
    }
    return nullptr;
}

/* The mapping at the load address of `region`'s file, or nullptr. */
static const struct region *find_base(const struct maps *maps, const struct region *region)
{
    const struct region *base = nullptr;
    size_t region_index = (size_t)(region - maps->regions.items);
    for (size_t step = 0; step <= MIN(region_index, CODE_REGION_DISTANCE_MAX); step++) {
        const struct region *other = region - step;
        if (other->path && !is_same_file(other, region))
            break;
        /* With lld, several segments may start in the first page. */
        if (other->path && other->mapping.file_offset == 0)
            base = other;
        else if (base && other->path)
            break;
    }
    return base;
}

/* Huge-page loaders replace code with an anonymous copy, which the binary's data still follows.
 * Returns that next file mapping, unless it is the start of another binary. */
static const struct region *find_remapped_file(const struct maps *maps, const struct region *region)
{
    const struct region *end = maps->regions.items + maps->regions.count;
    for (const struct region *next = region + 1;
         next < end && next - region <= CODE_REGION_DISTANCE_MAX; next++)
        if (next->path)
            return next->mapping.file_offset > 0 || find_base(maps, next) != next ? next : nullptr;
    return nullptr;
}

/* The file mapping that a region is, or that it continues: .bss runs on into anonymous memory. */
static const struct region *find_file_region(const struct maps *maps, const struct region *region)
{
    if (region->path)
        return region;
    if (region == maps->regions.items || (region->mapping.permissions & SYMDEX_EXECUTE))
        return nullptr;
    const struct region *before = region - 1;
    return before->path && before->mapping.limit == region->mapping.start ? before : nullptr;
}

/* Whether a segment loads the byte that `region` has at `address` at the site's address. */
static bool is_loaded_at_address(const struct module_address *site, const struct region *region,
                                 uint64_t address)
{
    const symdex_info *info = symdex_get_info(site->index);
    uint64_t offset = address - region->mapping.start + region->mapping.file_offset;
    for (size_t i = 0; i < info->segment_count; i++) {
        const symdex_segment *segment = &info->segments[i];
        uint64_t within = site->address - segment->address;
        if (within < segment->size)
            return !(info->flags & SYMDEX_BINARY_FILE_OFFSETS) || within >= segment->file_size ||
                   segment->file_offset + within == offset;
    }
    return false;
}

static bool is_in_code_segment(const struct module_address *site)
{
    const symdex_info *info = symdex_get_info(site->index);
    for (size_t i = 0; i < info->segment_count; i++)
        if (site->address - info->segments[i].address < info->segments[i].size)
            return info->segments[i].permissions & SYMDEX_EXECUTE;
    return false;
}

/* The regions that translate an address. */
struct region_source {
    const struct region *file;   /* that shows the bytes, or that follows a copy of them */
    const struct region *anchor; /* that places the binary; nullptr if the address is in none */
    bool is_remapped;
    bool is_base; /* `anchor` starts at the load address */
};

/* Data is placed by the code beside it. Where segments share a page of the file, as lld's do, a
 * data mapping alone fits several. */
static struct region_source find_source(const struct maps *maps, const struct region *region)
{
    struct region_source source = {.is_remapped = !region->path && !region->is_vdso &&
                                                  (region->mapping.permissions & SYMDEX_EXECUTE)};
    source.file =
        source.is_remapped ? find_remapped_file(maps, region) : find_file_region(maps, region);
    if (!source.file)
        return source;
    source.anchor = find_code(maps, source.file);
    if (source.anchor || !(source.is_remapped || source.file->lacks_permissions))
        return source;
    source.anchor = find_base(maps, source.file);
    source.is_base = source.anchor != nullptr;
    if (!source.anchor && source.is_remapped)
        source.anchor = source.file;
    return source;
}

/* Sets site->address, or clears `site` if the binary has nothing at `address`. */
static bool translate_address(const struct region *region, const struct region_source *source,
                              uint64_t address, uint64_t untagged, struct module_address *site,
                              struct error *error)
{
    const symdex_mapping *anchor = &source->anchor->mapping;
    symdex_placement placement;
    symdex_status status = source->is_base
                               ? symdex_place_base(site->index, anchor->start, &placement)
                               : symdex_place_mapping(site->index, anchor, &placement);
    if (status != SYMDEX_OK)
        return placement_error_set(status, site->path, error);
    placement.start = region->mapping.start;
    placement.limit = region->mapping.limit;
    bool is_found =
        symdex_link_address(site->index, &placement, address, &site->address) == SYMDEX_OK;
    if (is_found && source->is_remapped)
        is_found = is_in_code_segment(site);
    else if (is_found && (region != source->anchor || source->is_base))
        is_found = is_loaded_at_address(site, source->file, untagged);
    if (!is_found)
        *site = (struct module_address){.path = "", .file = ""};
    return true;
}

bool process_find(struct process *process, uint64_t address, struct module_address *site,
                  struct error *error)
{
    *site = (struct module_address){.path = "", .file = ""};
    const struct region *region = maps_find(&process->maps, address);
    /* AArch64 ignores a pointer's top byte. No process has a mapping there on any machine. */
    uint64_t untagged = region ? address : address & (UINT64_MAX >> 8);
    region = region ? region : maps_find(&process->maps, untagged);
    if (!region)
        return true;
    if (region->overlaps_another)
        return error_set(error, ERROR_MALFORMED,
                         "ambiguous: the map has more than one mapping at 0x%" PRIx64, untagged);
    if (!attach_vdso(process, region, error))
        return false;
    struct region_source source = find_source(&process->maps, region);
    if (source.anchor && expand_zip_archive(process, source.anchor, error))
        source = find_source(&process->maps, region);
    if (error_is_set(error))
        return false;
    if (!source.anchor)
        return true;
    if (!source.is_remapped)
        return open_region(process, source.anchor, site, error) &&
               translate_address(region, &source, address, untagged, site, error);
    /* The region may as well be a JIT's, so a neighbour that is no binary is not an error. */
    struct error ignored = {};
    if (!open_region(process, source.anchor, site, &ignored) ||
        !translate_address(region, &source, address, untagged, site, &ignored))
        *site = (struct module_address){.path = "", .file = ""};
    return true;
}

/* A process in a container has a debug directory of its own. nullptr if it has none. */
static char *find_debug_directory(unsigned pid)
{
    char *directory = string_format("/proc/%u/root" SYSTEM_DEBUG_DIRECTORY, pid);
    if (access(directory, F_OK) == 0 && !paths_are_same_file(directory, SYSTEM_DEBUG_DIRECTORY))
        return directory;
    free(directory);
    return nullptr;
}

struct process *process_open(unsigned pid, const char *maps_path,
                             const struct module_locator_options *options,
                             struct symbolizer *symbolizer, struct error *error)
{
    struct process *process = memory_allocate_zeroed(1, sizeof *process);
    process->pid = pid;
    process->vdso_fd = -1;
    process->has_sysroot = options->sysroot != nullptr;
    char *path =
        process->pid ? string_format("/proc/%u/maps", process->pid) : string_copy(maps_path);
    if (maps_read(path, error, &process->maps)) {
        process->region_files =
            memory_allocate_zeroed(process->maps.regions.count, sizeof *process->region_files);
        char *debug_directory = pid ? find_debug_directory(pid) : nullptr;
        struct module_locator_options locator_options = *options;
        locator_options.debug_directory = debug_directory;
        process->locator = module_locator_create(&locator_options, symbolizer, error);
        free(debug_directory);
    }
    free(path);
    if (process->locator)
        return process;
    process_close(process);
    return nullptr;
}

void process_close(struct process *process)
{
    if (!process)
        return;
    for (size_t i = 0; i < process->maps.regions.count; i++) {
        free(process->region_files[i].original);
        free(process->region_files[i].build_id);
    }
    free(process->region_files);
    if (process->vdso_fd >= 0)
        close(process->vdso_fd);
    module_locator_destroy(process->locator);
    maps_deinit(&process->maps);
    free(process);
}
