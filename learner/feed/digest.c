#include "feed/digest.h"

#include <isa-l/crc.h>

/* Data that streams from its own files is not read whole before step one, and the sum must not depend on streaming. */
#define COVERED_BYTES (64 * MIB)

static int64_t still_wanted(const struct digest *digest, const struct samples *samples)
{
    return MIN(samples->count, divide_up(COVERED_BYTES, samples_bytes(samples))) - digest->count;
}

void digest_add(struct digest *digest, const struct samples *samples, int64_t count, void *const *fields)
{
    count = MIN(count, still_wanted(digest, samples));
    for (size_t i = 0; i < samples->n_fields; i++)
        digest->sums[i] = crc32_gzip_refl(digest->sums[i], fields[i], count * field_bytes(&samples->schema->fields[i]));
    digest->count += count;
}

struct err *digest_finish(struct digest *digest, const struct samples *samples, uint32_t *checksum)
{
    AUTO(arena) scratch = arena_new();
    int64_t chunk = MIN(divide_up(512 * KIB, samples_bytes(samples)), still_wanted(digest, samples));
    void **fields = samples_new_buffers(scratch, samples, chunk);
    for (int64_t count; (count = MIN(chunk, still_wanted(digest, samples))) > 0;) {
        TRY(samples_read(samples, digest->count, count, fields));
        digest_add(digest, samples, count, fields);
    }
    *checksum = crc32_gzip_refl(0, (const uint8_t *)digest->sums, samples->n_fields * sizeof *digest->sums);
    return NULL;
}
