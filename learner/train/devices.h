/* The flags that choose a device, and the opening of it. */
#pragma once

#include "cpu/cpu.h"

extern struct device_choice {
    const char *name, *simd, *precision;
    int64_t threads; /* 0 for the default */
} device_choice;

/* Rows for the flags of each verb that runs a model. */
/* clang-format off */
#define DEVICE_FLAGS \
    { "device", "NAME", "auto (the default), cuda, cpu, or reference (slow, plain loops)", \
      .text = &device_choice.name }, \
    { "precision", "NAME", "Of a GPU's products: tf32 (the default, where the card has it), fp32 or bf16", \
      .text = &device_choice.precision }, \
    { "threads", "N", "Threads to use (default: the CPUs that this process may use)", \
      .integer = &device_choice.threads, .min = 1, .max = CPU_THREADS_MAX }, \
    { "simd", "NAME", "avx512, avx2 or portable (default: the widest that the CPU has)", .text = &device_choice.simd }
/* clang-format on */

/* `auto` takes a GPU if it finds one, and must if $GPU_COUNT says that the job was given one. */
MUST_USE struct err *devices_open(struct device **device);
MUST_USE struct err *devices_open_cpu(struct device **device);
