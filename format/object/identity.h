/*
 * Which build a binary or an index belongs to: the linker's ID, or else two hashes. One covers the
 * code, which survives `strip`. The other covers the debug sections as stored, since a new comment
 * moves lines and changes no code. A hash of something that the file lacks is all zeros.
 */
#ifndef SYMDEX_FORMAT_OBJECT_IDENTITY_H
#define SYMDEX_FORMAT_OBJECT_IDENTITY_H

#include "format/object/object_file.h"

enum { ID_GNU = 1, ID_UUID, ID_GO, ID_HASHES };
enum { ID_HASH_SIZE = 16, ID_TEXT_SIZE = 2 * BINARY_ID_MAX + 1 };

/* The binary's own ID, at no cost. Without one, this reads and hashes the sections. */
bool identity_compute(const struct object_file *binary, struct error *error, struct identity *id);

/* The result is empty if `size` exceeds BINARY_ID_MAX. */
struct identity identity_create(unsigned kind, const uint8_t *bytes, size_t size);

/* Whether an index with one identity describes a binary with the other. */
bool identity_matches(const struct identity *index, const struct identity *binary);

/* Whether an index's identity is this build ID, of whatever kind: a bare ID does not say. */
bool identity_is_build(const struct identity *index, const struct identity *build);

/* Lower-case hex. Returns `text`. */
char *identity_format_hex(const struct identity *id, char text[ID_TEXT_SIZE]);

#endif
