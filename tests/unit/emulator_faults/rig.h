/* What the emulator's tests share. */
#pragma once

#include <emulator.h>

#include "kernels.h"
#include "support/support.h"

enum { SEEDS = 32 };

#define CHECK_STATUS(call, expected) \
    do { \
        int status_ = (call); \
        cr_assert_eq(status_, expected, "%s gave %d, not %s", #call, status_, #expected); \
    } while (0)
#define CHECK_CUDA(call) CHECK_STATUS(call, 0)

/* In a process of its own, the call and the work it queues end in a report that holds `words`. */
#define CHECK_CAUGHT(call, words) \
    do { \
        if (rig_fork()) { \
            (void)(call); \
            rig_end_child(); \
        } \
        rig_expect_report(words); \
    } while (0)
bool rig_fork(void);
_Noreturn void rig_end_child(void);
void rig_expect_report(const char *words);

/* These last as long as the test. */
cudaStream_t rig_stream(void);
cudaEvent_t rig_event(void);
float *rig_device(size_t count);
float *rig_upload(const float *values, size_t count);
/* On the device: 0, 1, 2 and so on. */
float *rig_ramp(size_t count);

/* Waits for all work, and gives a copy of device memory. */
const void *rig_download(const void *memory, size_t size);
#define rig_read(memory, count) ((const float *)rig_download(memory, (count) * sizeof(float)))
