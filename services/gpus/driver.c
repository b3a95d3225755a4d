#include "gpus/sources.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "process/process.h"

#define LIBRARY_NAMES "lib@(cuda|cudadebugger|nvcuvid|nvoptix|nvidia-*).so*"

enum { MODPROBE_SECONDS = 10 };

void driver_wake(const char *device_folder)
{
    static const char *const argv[] = { "nvidia-modprobe", "-u", "-c", "0", NULL };
    if (text_equal(device_folder, SETTINGS_DEVICE_FOLDER) && access(SETTINGS_DEVICE_FOLDER "/nvidia-uvm", F_OK) != 0)
        err_free(process_run((struct process_spec){ .argv = argv }, MODPROBE_SECONDS)); /* the missing node tells */
}

static struct err *add_node(struct arena *arena, struct grant *grant, const char *folder, const char *name)
{
    return grant_add_device(arena, grant, arena_printf(arena, "%s/%s", folder, name),
                            arena_printf(arena, "/dev/%s", name));
}

static void add_files_beside(struct arena *arena, struct grant *grant, const char *library)
{
    const char *folder = grant_folder_of(arena, library);
    for (const char **path = grant_find(arena, folder, LIBRARY_NAMES); *path; path++)
        grant_gather(arena, grant, *path, GRANT_LIBRARIES);
    const char *smi = arena_printf(arena, "%s/bin/nvidia-smi", grant_folder_of(arena, folder));
    if (access(smi, X_OK) == 0)
        grant_gather(arena, grant, smi, GRANT_PROGRAMS);
}

/* The rest of the driver lies beside the name that the loader found, or beside the file that this name stands for. */
static void add_files(struct arena *arena, struct grant *grant, const char *library)
{
    AUTO_FREE char *folder = realpath(grant_folder_of(arena, library), NULL);
    AUTO_FREE char *file = realpath(library, NULL);
    if (!folder || !file)
        return;
    add_files_beside(arena, grant, arena_printf(arena, "%s/", folder));
    add_files_beside(arena, grant, file);
}

struct err *driver_look(struct survey *survey, const struct nvml_report *report, const char *device_folder)
{
    struct arena *arena = survey->arena;
    struct grant *common = &survey->common;
    if (!*report->cuda_path)
        return err_new(ERR_INVALID, "libcuda.so.1 does not load; install that part of the driver, or add its folder "
                                    "to LD_LIBRARY_PATH");
    TRY(add_node(arena, common, device_folder, "nvidiactl"));
    TRY(err_wrap(add_node(arena, common, device_folder, "nvidia-uvm"),
                 "CUDA needs the node that `nvidia-modprobe -u -c 0` makes"));
    err_free(add_node(arena, common, device_folder, "nvidia-uvm-tools")); /* only profilers miss it */
    /* libcuda first: a forward-compatible one brings its own compilers, which must win over the driver's. */
    add_files(arena, common, report->cuda_path);
    add_files(arena, common, report->nvml_path);
    for (struct gpu *gpu = survey->gpus; gpu < survey->gpus + survey->n_gpus; gpu++) {
        if (gpu->fault)
            continue;
        AUTO(err) err = add_node(arena, &gpu->own, device_folder, arena_printf(arena, "nvidia%u", gpu->minor));
        gpu->fault = err ? arena_strdup(arena, err->message) : NULL;
    }
    return NULL;
}
