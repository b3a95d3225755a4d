/* Stacks that take turns on one thread of the host. */
#pragma once

struct emu_fiber;

/* The stack that called into the emulator. */
extern struct emu_fiber emu_host_fiber;

/* A fiber that will call `entry`, which must not return. It lasts as long as the process. */
struct emu_fiber *emu_fiber_new(void (*entry)(void));
/* Leaves `from`, which is the caller's fiber, until something switches back to it. */
void emu_fiber_switch(struct emu_fiber *from, struct emu_fiber *to);
