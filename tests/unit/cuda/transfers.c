#include "rig.h"

Test(transfers, uploads_of_any_size_and_place_arrive_in_order_although_their_source_is_reused_at_once)
{
    enum { BYTES = 5 * MIB };
    static const size_t sizes[] = {
        4, 8, 1, 400, 3072, 3076, 4, 4, 4, 4, 4, 4, 4, 4, 4, 1000, 3000, 777, BYTES - 4099
    };
    AUTO(device) card = given_card(PRECISION_AUTO);
    AUTO_FREE uint8_t *expected = memory_new(BYTES), *got = memory_new(BYTES), *source = memory_new(BYTES);
    char *memory;
    CHECK_OK(card->ops->alloc(card, BYTES, (void **)&memory));
    uint64_t seed = 1;
    for (size_t i = 0; i < 4 * COUNT(sizes); i++) {
        size_t bytes = sizes[i % COUNT(sizes)], at = i * (BYTES / 97) % (BYTES - bytes) & ~(size_t)3;
        at = i % 3 == 0 ? test_random(&seed) % 16 : at; /* so that they overlap */
        memcpy(expected + at, memset(source, (int)i + 1, bytes), bytes);
        CHECK_OK(card->ops->upload(card, memory + at, source, bytes));
        if (i % 31 == 30) {
            CHECK_OK(card->ops->download(card, got, memory, BYTES));
            cr_assert(memcmp(got, expected, BYTES) == 0, "after upload %zu", i);
        }
    }
    CHECK_OK(card->ops->download(card, got, memory, BYTES));
    cr_assert(memcmp(got, expected, BYTES) == 0);
    card->ops->release(card, memory, BYTES);
}

Test(transfers, more_memory_than_the_card_has_is_refused_with_the_bytes_needed_and_free_and_the_card_goes_on)
{
    AUTO(device) card = given_card(PRECISION_AUTO);
    void *memory;
    CHECK_ERR(card->ops->alloc(card, 4096 * GIB, &memory), ERR_INVALID,
              "(4398046511104 bytes) of the GPU's memory, but only");
    CHECK_OK(card->ops->alloc(card, MIB, &memory));
    card->ops->release(card, memory, MIB);
}
