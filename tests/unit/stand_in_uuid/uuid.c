/* Chance that gives each draw twice. */
#include <stdatomic.h>
#include <string.h>
#include <uuid/uuid.h>

void uuid_generate_random(uuid_t out)
{
    static atomic_int draws;
    memset(out, draws++ / 2, sizeof(uuid_t));
}
