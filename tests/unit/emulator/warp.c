/* What the lanes of a warp do together. */
#include <string.h>

#include "block.h"
#include "calls.h"

struct shuffle {
    uint64_t sent, received;
    unsigned from_lane;
};

struct fragments {
    float *c;
    const uint32_t *a, *b;
};

static void require_full(unsigned mask, struct emulator_site site)
{
    if (mask != ~0u)
        emu_fault("%s:%d: only the full mask is emulated, not %#x", site.file, site.line, mask);
}

static void combine_shuffle(void *const shares[warpSize])
{
    for (int lane = 0; lane < warpSize; lane++) {
        struct shuffle *to = shares[lane];
        if (to) {
            const struct shuffle *from = shares[to->from_lane];
            to->received = from ? from->sent : UINT64_MAX; /* undefined on a card; here a NaN */
        }
    }
}

uint64_t emulator_shuffle(unsigned mask, uint64_t value, unsigned from_lane, struct emulator_site site)
{
    struct shuffle shuffle = { .sent = value, .from_lane = from_lane };
    require_full(mask, site);
    emu_meet_warp(combine_shuffle, &shuffle, site);
    return shuffle.received;
}

static void combine_ballot(void *const shares[warpSize])
{
    unsigned votes = 0;
    for (int lane = 0; lane < warpSize; lane++)
        if (shares[lane])
            votes |= *(unsigned *)shares[lane] << lane;
    for (int lane = 0; lane < warpSize; lane++)
        if (shares[lane])
            *(unsigned *)shares[lane] = votes;
}

unsigned emulator_ballot(unsigned mask, bool vote, struct emulator_site site)
{
    unsigned votes = vote;
    require_full(mask, site);
    emu_meet_warp(combine_ballot, &votes, site);
    return votes;
}

/* Tensor cores ignore the low 13 bits. */
static float tf32(uint32_t bits)
{
    float value;
    bits &= 0xffffe000;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* PTX calls lane / 4 the group, and lane % 4 the thread in it. */
static void combine_mma(void *const shares[warpSize])
{
    float a[16][8], b[8][8], product[16][8] = { 0 };
    for (int lane = 0; lane < warpSize; lane++) {
        const struct fragments *in = shares[lane];
        if (!in)
            emu_fault("divergent warp: lane %d takes no part in a tensor core's product", lane);
        for (int i = 0; i < 4; i++)
            a[lane / 4 + i % 2 * 8][lane % 4 + i / 2 * 4] = tf32(in->a[i]);
        for (int i = 0; i < 2; i++)
            b[lane % 4 + i * 4][lane / 4] = tf32(in->b[i]);
    }
    for (int row = 0; row < 16; row++)
        for (int k = 0; k < 8; k++)
            for (int column = 0; column < 8; column++)
                product[row][column] += a[row][k] * b[k][column];
    for (int lane = 0; lane < warpSize; lane++) {
        const struct fragments *out = shares[lane];
        for (int i = 0; i < 4; i++)
            out->c[i] += product[lane / 4 + i / 2 * 8][lane % 4 * 2 + i % 2];
    }
}

void emulator_mma(float *c, const uint32_t *a, const uint32_t *b, struct emulator_site site)
{
    if (emulator_card.major < 8)
        emu_fault("%s:%d: a card below capability 8.0 has no TF32", site.file, site.line);
    emu_meet_warp(combine_mma, &(struct fragments){ c, a, b }, site);
}
