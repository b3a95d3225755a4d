#include "calls.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stream.h"

struct emulator_counters emulator_counters;

static cudaError_t last_error;
static uint64_t random_state;
static struct planted {
    const char *function, *failed;
    long countdown;
    cudaError_t error;
} planted;

void emulator_fail(const char *function, long nth, cudaError_t error)
{
    planted = (struct planted){ .function = function, .countdown = nth, .error = error };
}

const char *emulator_failed(void)
{
    return planted.failed;
}

cudaError_t emu_count_call(const char *function)
{
    emulator_counters.calls++;
    if (planted.countdown <= 0 || (planted.function && strcmp(planted.function, function)) || --planted.countdown)
        return cudaSuccess;
    planted.failed = function;
    emu_note_error(planted.error);
    return planted.error;
}

cudaError_t emu_enter(const char *function)
{
    EMU_TRY(emu_count_call(function));
    EMU_REQUIRE(emulator_card.driver_version / 1000 >= CUDART_VERSION / 1000, cudaErrorInsufficientDriver);
    EMU_REQUIRE(emulator_card.count > 0, cudaErrorNoDevice);
    return cudaSuccess;
}

void emu_note_error(cudaError_t error)
{
    emu_capture.spoiled = true;
    last_error = error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

static const struct description {
    cudaError_t error;
    const char *name, *text;
} * describe(cudaError_t error)
{
#define ROW(name, value, text) { name, #name, text },
    static const struct description rows[] = { EMULATOR_ERRORS(ROW) };
    const struct description *row = rows;
    while (row->error != error && row->error != cudaErrorUnknown)
        row++;
    return row;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return describe(error)->name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return describe(error)->text;
}

void emu_fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("CUDA emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *emu_need(void *memory)
{
    if (!memory)
        emu_fault("the host is out of memory");
    return memory;
}

void *emu_handle_new(size_t size)
{
    emulator_counters.live_handles++;
    return emu_need(calloc(1, size));
}

void emu_handle_free(void *handle)
{
    emulator_counters.live_handles--;
    free(handle);
}

void emulator_seed(uint64_t seed)
{
    random_state = emu_hash(seed);
}

uint64_t emu_hash(uint64_t value)
{
    for (int round = 0; round < 3; round++)
        value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
    return value ^ value >> 32;
}

uint64_t emu_random(void)
{
    return emu_hash(++random_state);
}
