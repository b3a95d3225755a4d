#include "support/support.h"

#include "base/text.h"
#include "scheduler/policy.h"

static struct resources random_size(uint64_t *seed, int most)
{
    int64_t millicpus = 1000 * (1 + test_random(seed) % most);
    return (struct resources){ millicpus, GIB * (1 + test_random(seed) % most), 0 };
}

static bool take(struct resources *room, struct resources needs)
{
    room->millicpus -= needs.millicpus;
    room->memory_bytes -= needs.memory_bytes;
    return room->millicpus >= 0 && room->memory_bytes >= 0;
}

static bool fits(struct resources room, struct resources needs)
{
    return take(&room, needs);
}

Test(policy, nothing_is_overbooked_nobody_is_overtaken_and_nobody_waits_needlessly)
{
    uint64_t seed = 4;
    int verdicts[DECIDE_SET_ASIDE + 1] = { 0 };
    for (int round = 0; round < 1000; round++) {
        AUTO(arena) arena = arena_new();
        struct node nodes[] = { { "a", .size = random_size(&seed, 8) }, { "b", .size = random_size(&seed, 8) } };
        struct booking booking = { .node = "b", .size = random_size(&seed, 1) };
        struct waiting_job waiting[6];
        for (size_t i = 0; i < COUNT(waiting); i++)
            waiting[i] = (struct waiting_job){ .needs = random_size(&seed, 5) };
        const struct snapshot snapshot = { nodes, &booking, NULL, waiting, COUNT(nodes), 1, 0, COUNT(waiting) };

        const struct decision *decisions = policy_decide(&snapshot, arena);

        struct resources room[] = { nodes[0].size, nodes[1].size };
        take(&room[1], booking.size);
        bool someone_waits = false;
        for (size_t i = 0; i < COUNT(waiting); i++) {
            struct resources needs = waiting[i].needs;
            verdicts[decisions[i].verdict]++;
            cr_assert_eq(decisions[i].verdict == DECIDE_NEVER,
                         !fits(nodes[0].size, needs) && !fits(nodes[1].size, needs));
            if (decisions[i].verdict == DECIDE_START)
                cr_assert(!someone_waits && take(&room[decisions[i].node - nodes], needs));
            if (decisions[i].verdict != DECIDE_WAIT)
                continue;
            cr_assert(someone_waits || (!fits(room[0], needs) && !fits(room[1], needs)));
            cr_assert(text_starts_with(decisions[i].reason, someone_waits ? "waiting behind" : "waiting for"));
            someone_waits = true;
        }
    }
    cr_assert(verdicts[DECIDE_START] > 100 && verdicts[DECIDE_WAIT] > 100 && verdicts[DECIDE_NEVER] > 100);
}
