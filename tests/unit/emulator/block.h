/* Runs a grid's threads. */
#pragma once

#include "emulator_device.h"

enum { EMU_MAX_THREADS = 1024 };

void emu_run_grid(dim3 grid, dim3 block, struct emulator_kernel kernel, const void *call);

/* Waits for the warp. Then `combine` is called once with every lane's `share`, or NULL for a lane that has ended. */
void emu_meet_warp(void (*combine)(void *const shares[warpSize]), void *share, struct emulator_site site);
