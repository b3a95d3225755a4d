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
    uint32_t crc;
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
/* Whether `path` is a file or folder of the zip, once that is unpacked into `folder`. */
bool entry_exists(const struct model_zip *zip, const char *folder, const char *path);
/* Leaves out a leading $MODEL_DIR/, however that is spelled. */
const char *entry_path_in_word(const char *word);
