#include "fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "calls.h"

enum { STACK = 256 << 10, GUARD = 64 << 10 };

/* There when the program has AddressSanitizer, which must be told of each switch. */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);

struct emu_fiber {
    const void *bottom;
    size_t size;
    void *fake_stack;
    void (*entry)(void);
#ifdef __x86_64__
    void **top;
#else
    ucontext_t context;
#endif
};

struct emu_fiber emu_host_fiber;
static struct emu_fiber *left, *entered;

static void arrive(void)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(entered->fake_stack, &left->bottom, &left->size);
}

static void start(void)
{
    arrive();
    entered->entry();
}

#ifdef __x86_64__

/* swapcontext makes a system call for the signal mask. This only trades the registers that a call preserves. */
void emu_swap_stacks(void ***save, void **restore);
__asm__(".pushsection .text\n"
        "emu_swap_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".popsection");

/* Six registers, the address to go to, and the empty return address that ends a stack trace. */
static void prepare(struct emu_fiber *fiber, char *bottom)
{
    fiber->top = (void **)(bottom + fiber->size) - 8;
    fiber->top[6] = (void *)start;
}

static void swap(struct emu_fiber *from, struct emu_fiber *to)
{
    emu_swap_stacks(&from->top, to->top);
}

#else

static void prepare(struct emu_fiber *fiber, char *bottom)
{
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){ .ss_sp = bottom, .ss_size = fiber->size };
    makecontext(&fiber->context, start, 0);
}

static void swap(struct emu_fiber *from, struct emu_fiber *to)
{
    swapcontext(&from->context, &to->context);
}

#endif

struct emu_fiber *emu_fiber_new(void (*entry)(void))
{
    static size_t made;
    char *mapping = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping + GUARD, STACK, PROT_READ | PROT_WRITE))
        emu_fault("cannot make a thread's stack: %m");
    struct emu_fiber *fiber = emu_need(malloc(sizeof *fiber));
    size_t stagger = made++ % 128 * 448; /* or the tops of all stacks would share a few cache sets */
    *fiber = (struct emu_fiber){ .bottom = mapping + GUARD, .size = STACK - stagger, .entry = entry };
    prepare(fiber, mapping + GUARD);
    return fiber;
}

void emu_fiber_switch(struct emu_fiber *from, struct emu_fiber *to)
{
    left = from;
    entered = to;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&from->fake_stack, to->bottom, to->size);
    swap(from, to);
    arrive();
}
