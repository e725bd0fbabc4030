#include "convert/fingerprint.h"

#include "convert/section/stream.h"

void fingerprint_hash_line_table(struct fingerprint *fingerprint,
                                 const struct object_file *dwarf_file)
{
    const struct object_section *section = object_file_find_dwarf(dwarf_file, "line");
    if (!section || dwarf_file->type == BINARY_RELOCATABLE)
        return;
    struct error ignored = {};
    struct stream stream;
    byte_vector prefix = {};
    /* Not stream_peek, which would decompress far more than the prefix. */
    if (stream_open(dwarf_file, section, &ignored, &stream) && stream.size &&
        stream_append(&stream, MIN(stream.size, (uint64_t)FINGERPRINT_LINE_PREFIX_SIZE), &prefix))
        fingerprint_set_line_table(fingerprint, dwarf_file, prefix.items, stream.size);
    VECTOR_FREE(&prefix);
    stream_close(&stream);
}

bool fingerprint_compute_decompressed(const struct object_file *binary, enum fingerprint_mode mode,
                                      struct error *error, struct fingerprint *fingerprint)
{
    if (!fingerprint_compute(binary, mode, error, fingerprint))
        return false;
    if (binary->id.kind && !fingerprint->hashes[FINGERPRINT_LINE_TABLE])
        fingerprint_hash_line_table(fingerprint, binary);
    return true;
}
