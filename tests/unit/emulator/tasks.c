#include "tasks.h"

#include <stdlib.h>
#include <string.h>

#include "calls.h"

struct emu_work emu_work_new(void (*run)(const void *data), const void *head, size_t head_size, const void *tail,
                             size_t tail_size)
{
    struct emu_work work = { .run = run, .size = head_size + tail_size };
    if (posix_memalign(&work.data, EMU_WORK_ALIGNMENT, work.size))
        emu_fault("the host cannot hold %zu bytes of work", work.size);
    memcpy(work.data, head, head_size);
    if (tail_size)
        memcpy((char *)work.data + head_size, tail, tail_size);
    return work;
}

struct emu_work emu_work_copy(const struct emu_work *work)
{
    struct emu_work copy = *work;
    if (work->run)
        copy.data = emu_work_new(work->run, work->data, work->size, NULL, 0).data;
    return copy;
}

long emu_tasks_add(struct emu_tasks *tasks, struct emu_work work, unsigned stream, long after, long and_after)
{
    long count = tasks->last - tasks->dropped;
    if (count == tasks->capacity) {
        tasks->capacity = 2 * count + 16;
        tasks->items = emu_need(reallocarray(tasks->items, tasks->capacity, sizeof *tasks->items));
    }
    tasks->items[count] = (struct emu_task){
        .work = work,
        .stream = stream,
        .after = { after, and_after == after ? 0 : and_after },
    };
    return ++tasks->last;
}

struct emu_task *emu_task(const struct emu_tasks *tasks, long number)
{
    return number > tasks->dropped ? &tasks->items[number - tasks->dropped - 1] : NULL;
}

void emu_tasks_mark(struct emu_tasks *tasks, long first, long goal)
{
    for (long number = first; number <= tasks->last; number++)
        emu_task(tasks, number)->marked = number == goal;
    for (long number = goal; number > first; number--) {
        const struct emu_task *task = emu_task(tasks, number);
        for (int i = 0; i < 2; i++)
            if (task->marked && task->after[i] >= first)
                emu_task(tasks, task->after[i])->marked = true;
    }
}

void emu_tasks_drop(struct emu_tasks *tasks)
{
    for (long i = 0; i < tasks->last - tasks->dropped; i++)
        free(tasks->items[i].work.data);
    free(tasks->items);
    *tasks = (struct emu_tasks){ .dropped = tasks->last, .last = tasks->last };
}
