#include "rig.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    pid_t pid;
    int output;
} child;

bool rig_fork(void)
{
    child.output = memfd_create("report", 0);
    cr_assert(child.output >= 0 && (child.pid = fork()) >= 0);
    if (child.pid)
        return false;
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    dup2(child.output, STDERR_FILENO);
    return true;
}

void rig_end_child(void)
{
    cudaDeviceSynchronize();
    _exit(0);
}

void rig_expect_report(const char *words)
{
    char report[4096] = "";
    int status;
    cr_assert_eq(waitpid(child.pid, &status, 0), child.pid);
    cr_assert(pread(child.output, report, sizeof report - 1, 0) >= 0);
    close(child.output);
    cr_assert(status != 0 && strstr(report, words), "expected \"%s\", got status %#x and: %s", words, status, report);
}

cudaStream_t rig_stream(void)
{
    cudaStream_t stream;
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

cudaEvent_t rig_event(void)
{
    static cudaEvent_t events[4];
    static size_t count;
    cr_assert_lt(count, sizeof events / sizeof *events);
    CHECK_CUDA(cudaEventCreateWithFlags(&events[count], cudaEventDisableTiming));
    return events[count++];
}

float *rig_device(size_t count)
{
    void *memory;
    CHECK_CUDA(cudaMalloc(&memory, count * sizeof(float)));
    return memory;
}

float *rig_upload(const float *values, size_t count)
{
    float *memory = rig_device(count);
    CHECK_CUDA(cudaMemcpyAsync(memory, values, count * sizeof *values, cudaMemcpyHostToDevice, NULL));
    CHECK_CUDA(cudaDeviceSynchronize());
    return memory;
}

static void *pinned(size_t size)
{
    void *memory;
    CHECK_CUDA(cudaMallocHost(&memory, size));
    return memory;
}

float *rig_ramp(size_t count)
{
    float *values = pinned(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = i;
    return rig_upload(values, count);
}

const void *rig_download(const void *memory, size_t size)
{
    void *copy = pinned(size);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaMemcpyAsync(copy, memory, size, cudaMemcpyDeviceToHost, NULL));
    CHECK_CUDA(cudaDeviceSynchronize());
    return copy;
}
