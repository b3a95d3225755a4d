/* What the directory of a model zip holds, once it has been judged. */
#pragma once

#include <zip.h>

#include "model_zip/model_zip.h"

enum entry_kind { ENTRY_FILE, ENTRY_FOLDER, ENTRY_LINK };

struct entry {
    zip_uint64_t index;
    enum entry_kind kind;
    const char *name; /* as in the zip */
    char *path;       /* where it goes */
    int64_t bytes;
};

struct model_zip {
    struct arena *arena;
    zip_t *archive;
    struct entry *entries;
    size_t count;
    int64_t unpacked_bytes;
    const char *dropped;
};

/* Adds the entry's name to `err`, which may be NULL, and what to do about it if it is the user's fault. */
MUST_USE struct err *entry_blame(const struct entry *entry, struct err *err);
