/* One thread runs at a time, until it ends or must wait. A warp runs as far ahead as it can, which is to the block's
 * next barrier, and a block runs to its end. Lanes, warps and blocks each take their turns in a seeded order, so a
 * read that lacks its barrier comes too early or too late.
 *
 * A thread keeps a fiber only while it waits: those that never wait run one after another on the same stack. */
#include "block.h"

#include <string.h>

#include "calls.h"
#include "fiber.h"
#include "shared.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

/* Visits each number below `count` once, by a stride that shares no factor with it. */
struct order {
    uint64_t count, left, at, stride;
};

/* The threads that wait at one place. */
struct meeting {
    unsigned count;
    struct emulator_site site;
};

static struct thread {
    uint3 index;
    bool ended;
    struct emu_fiber *fiber;
} threads[EMU_MAX_THREADS], *current;

static struct run {
    struct emulator_kernel kernel;
    const void *call;
    unsigned n_threads, n_warps;
    struct order blocks, warps, lanes;
    struct thread *warp; /* its first thread */
    struct meeting in_block, in_warp;
    unsigned in_block_before_warp;
    int votes, counted_votes;
    void (*combine)(void *const shares[warpSize]);
    void *shares[warpSize];
} run;

static struct emu_fiber *idle[EMU_MAX_THREADS];
static unsigned n_idle;

static uint64_t gcd(uint64_t a, uint64_t b)
{
    return b ? gcd(b, a % b) : a;
}

static struct order order_new(uint64_t count)
{
    struct order order = { count, count, emu_random() % count, emu_random() % count };
    while (gcd(count, order.stride) != 1)
        order.stride++;
    return order;
}

static uint64_t order_next(struct order *order)
{
    order->left--;
    order->at += order->stride;
    if (order->at >= order->count)
        order->at -= order->count;
    return order->at;
}

static uint3 unflatten(uint64_t index, dim3 size)
{
    return (uint3){ index % size.x, index / size.x % size.y, index / size.x / size.y };
}

static void start_block(void)
{
    blockIdx = unflatten(order_next(&run.blocks), gridDim);
    for (unsigned i = 0; i < run.n_threads; i++)
        threads[i].ended = false;
    run.warps = order_new(run.n_warps);
}

static void start_warp(void)
{
    unsigned first = order_next(&run.warps) * warpSize, left = run.n_threads - first;
    run.warp = &threads[first];
    run.lanes = order_new(left < warpSize ? left : warpSize);
    run.in_block_before_warp = run.in_block.count;
}

static void release_warp(void)
{
    if (run.in_block.count != run.in_block_before_warp)
        emu_fault("divergent warp: some lanes wait at %s:%d, and others at the barrier at %s:%d", run.in_warp.site.file,
                  run.in_warp.site.line, run.in_block.site.file, run.in_block.site.line);
    run.combine(run.shares);
    memset(run.shares, 0, sizeof run.shares);
    run.in_warp.count = 0;
    run.lanes.left = run.lanes.count;
}

static void release_block(void)
{
    if (run.in_block.count != run.n_threads)
        emu_fault("divergent barrier: only %u of %u threads reach %s:%d", run.in_block.count, run.n_threads,
                  run.in_block.site.file, run.in_block.site.line);
    run.counted_votes = run.votes;
    run.votes = run.in_block.count = 0;
    run.warps = order_new(run.n_warps);
}

/* NULL when the grid is done. */
static struct thread *next_thread(void)
{
    for (;;) {
        if (run.lanes.left) {
            struct thread *thread = run.warp + order_next(&run.lanes);
            if (!thread->ended)
                return thread;
        } else if (run.in_warp.count) {
            release_warp();
        } else if (run.warps.left) {
            start_warp();
        } else if (run.in_block.count) {
            release_block();
        } else if (run.blocks.left) {
            emu_shared_poison(run.kernel.address, run.blocks.left + 1 == run.blocks.count);
            start_block();
        } else {
            return NULL;
        }
    }
}

static void run_threads(void);

static void yield(struct emu_fiber *from)
{
    struct emu_fiber *to = &emu_host_fiber;
    if ((current = next_thread())) {
        if (!current->fiber)
            current->fiber = n_idle ? idle[--n_idle] : emu_fiber_new(run_threads);
        to = current->fiber;
        threadIdx = current->index;
    }
    if (to != from)
        emu_fiber_switch(from, to);
}

static void run_threads(void)
{
    for (struct emu_fiber *self = current->fiber;; yield(self)) {
        run.kernel.thread(run.call);
        current->ended = true;
        current->fiber = NULL;
        idle[n_idle++] = self;
    }
}

void emu_run_grid(dim3 grid, dim3 block, struct emulator_kernel kernel, const void *call)
{
    unsigned count = block.x * block.y * block.z;
    gridDim = grid;
    blockDim = block;
    for (unsigned i = 0; i < count; i++)
        threads[i].index = unflatten(i, block);
    run = (struct run){
        .kernel = kernel,
        .call = call,
        .n_threads = count,
        .n_warps = (count + warpSize - 1) / warpSize,
        .blocks = order_new((uint64_t)grid.x * grid.y * grid.z),
    };
    yield(&emu_host_fiber);
    emu_shared_poison(kernel.address, true);
}

static void wait_at(struct meeting *meeting, const char *kind, struct emulator_site site)
{
    if (meeting->count++ && meeting->site.line != site.line)
        emu_fault("divergent %s: some threads wait at %s:%d, and others at %s:%d", kind, meeting->site.file,
                  meeting->site.line, site.file, site.line);
    meeting->site = site;
    yield(current->fiber);
}

int emulator_barrier(bool vote, struct emulator_site site)
{
    run.votes += vote;
    wait_at(&run.in_block, "barrier", site);
    return run.counted_votes;
}

unsigned emulator_lane(void)
{
    return current - run.warp;
}

void emu_meet_warp(void (*combine)(void *const shares[warpSize]), void *share, struct emulator_site site)
{
    run.combine = combine;
    run.shares[current - run.warp] = share;
    wait_at(&run.in_warp, "warp", site);
}
