#include "formats/borrow.h"

#include "base/buf.h"
#include "base/text.h"

enum { NAMES_LISTED_MAX = 8 };

/* "a, b, c", of which only the first few are spelt out. */
struct listing {
    const char *text;
    size_t count;
};

static void list(struct arena *arena, struct listing *listing, const char *item)
{
    if (listing->count++ < NAMES_LISTED_MAX)
        listing->text =
            arena_printf(arena, "%s%s%.200s", listing->text ? listing->text : "", listing->text ? ", " : "", item);
}

static const char *listed(struct arena *arena, const struct listing *listing)
{
    if (listing->count <= NAMES_LISTED_MAX)
        return listing->text;
    return arena_printf(arena, "%s and %zu more", listing->text, listing->count - NAMES_LISTED_MAX);
}

/* PyTorch's DistributedDataParallel and torch.compile put a word before every name. */
static const struct safetensors_entry *find(const struct safetensors *file, const char *name)
{
    static const char *const prefixes[] = { "", "module.", "_orig_mod.", "module._orig_mod.", "_orig_mod.module." };
    const struct safetensors_entry *entry = NULL;
    for (size_t i = 0; i < COUNT(prefixes) && !entry; i++)
        entry = safetensors_find(file, arena_printf(file->arena, "%s%s", prefixes[i], name));
    return entry;
}

struct borrowing {
    const struct safetensors *file;
    bool *matched; /* by name, for each entry */
    struct listing missing, misshapen, unused;
};

static struct err *borrow_value(struct borrowing *borrowing, const struct program *program, const struct value *value)
{
    const struct safetensors *file = borrowing->file;
    const struct safetensors_entry *entry = find(file, value->name);
    if (!entry) {
        list(file->arena, &borrowing->missing, value->name);
        return NULL;
    }
    borrowing->matched[entry - file->entries] = true;
    for (size_t i = 0; i < value->saved.n_aliases; i++)
        borrowing->matched[(find(file, value->saved.aliases[i]) ?: entry) - file->entries] = true;
    struct shape shape = weights_shape(value);
    if (shape_equal(&entry->shape, &shape))
        return weights_read_value(program, value, file, entry);
    list(file->arena, &borrowing->misshapen,
         arena_printf(file->arena, "%s (%s there, %s here)", value->name, shape_text(file->arena, &entry->shape),
                      shape_text(file->arena, &shape)));
    return NULL;
}

static void describe(struct arena *arena, struct buf *text, const char *heading, const struct listing *listing)
{
    if (listing->count > 0)
        buf_printf(text, "\n  %s: %s", heading, listed(arena, listing));
}

static struct err *report(const struct borrowing *borrowing, size_t wanted, FILE *log)
{
    const struct safetensors *file = borrowing->file;
    size_t taken = wanted - borrowing->missing.count - borrowing->misshapen.count;
    AUTO_BUF rest = { 0 };
    describe(file->arena, &rest, "of another shape", &borrowing->misshapen);
    describe(file->arena, &rest, "not in the file", &borrowing->missing);
    describe(file->arena, &rest, "not in the model", &borrowing->unused);
    if (taken == 0)
        return err_new(ERR_INVALID,
                       "no tensor of %s fits this model; give its layers the file's sizes, and the file's names "
                       "with `name`%s",
                       file->path, buf_text(&rest));
    fprintf(log, "starting from %s: took %zu of the model's %zu tensors%s%s\n", file->path, taken, wanted,
            taken < wanted ? ", and the others start anew" : "", buf_text(&rest));
    return NULL;
}

static struct err *open_file(const char *path, struct safetensors **file)
{
    AUTO(err) err = safetensors_open(path, file);
    if (!err_is(err, ERR_INVALID))
        return TAKE(err);
    return err_new(ERR_INVALID, "%s; copy it again, or from PyTorch write it with safetensors.torch.save_file()",
                   err->message);
}

struct err *borrow_weights(const struct weights *weights, const char *path, FILE *log)
{
    AUTO(safetensors) file = NULL;
    TRY(open_file(path, &file));
    struct borrowing borrowing = { .file = file, .matched = ARENA_NEW(file->arena, bool, file->n_entries) };
    for (size_t i = 0; i < weights->count; i++)
        TRY(borrow_value(&borrowing, weights->program, weights->values[i]));
    for (size_t i = 0; i < file->n_entries; i++)
        if (!borrowing.matched[i] && !text_ends_with(file->entries[i].name, ".num_batches_tracked"))
            list(file->arena, &borrowing.unused, file->entries[i].name);
    return report(&borrowing, weights->count, log);
}
