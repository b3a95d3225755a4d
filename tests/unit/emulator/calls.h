/* What every emulated call has in common: errors, planted failures, faults and the seed. */
#pragma once

#include <stdbool.h>

#include "emulator.h"

#define EMU_TRY(call) \
    do { \
        cudaError_t failed_ = (call); \
        if (failed_) \
            return failed_; \
    } while (0)

#define EMU_REQUIRE(condition, error) EMU_TRY((condition) ? cudaSuccess : (emu_note_error(error), (error)))

/* Every byte of fresh memory, which is then a NaN as a float of any width and -1 as an integer. */
enum { EMU_POISON = 0xff };

/* Counts a call of `function`, and gives the failure that a test planted in it, if any. */
cudaError_t emu_count_call(const char *function);
/* The same, for a function that needs a driver and a card. */
cudaError_t emu_enter(const char *function);
/* Keeps `error` for cudaGetLastError, and spoils any capture with it. */
void emu_note_error(cudaError_t error);
/* Reports a mistake for which a real card would give no error in time, or none at all, and aborts. */
_Noreturn void emu_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives `memory`, and aborts if that is NULL. */
void *emu_need(void *memory);
/* A zeroed object that counts among the live handles. */
void *emu_handle_new(size_t size);
void emu_handle_free(void *handle);

uint64_t emu_hash(uint64_t value);
/* The next of the seeded sequence. */
uint64_t emu_random(void);
