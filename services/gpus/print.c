#include "gpus/survey.h"

#include <stdio.h>
#include <sys/sysmacros.h>

static void print_grant(const struct grant *grant)
{
    for (size_t i = 0; i < grant->n_devices; i++) {
        const struct grant_device *device = &grant->devices[i];
        printf("  device %s (%u:%u) from %s\n", device->place, major(device->number), minor(device->number),
               device->source);
    }
    for (size_t i = 0; i < grant->n_files; i++)
        printf("  file %s from %s\n", grant->files[i].place, grant->files[i].source);
    for (size_t i = 0; i < grant->n_env; i++)
        printf("  variable %s\n", grant->env[i]);
}

static void print_gpu(const struct gpu *gpu)
{
    const struct card *card = &gpu->card;
    printf("\nGPU %d", card->index);
    if (*card->name)
        printf(": %s, %s", card->name, card->uuid);
    if (card->memory_bytes > 0)
        printf(", %ld MiB", (long)(card->memory_bytes / MIB));
    putchar('\n');
    if (gpu->fault)
        printf("  not given to jobs: %s\n", gpu->fault);
    else
        print_grant(&gpu->own);
}

void survey_print(const struct survey *survey)
{
    for (size_t i = 0; i < survey->n_warnings; i++)
        fprintf(stderr, "Warning: %s\n", survey->warnings[i]);
    if (!survey->driver_version) {
        puts(survey->switched_off ? "No GPUs: the configuration's gpus.use is empty."
                                  : "No GPUs: this machine has no working NVIDIA driver.");
        return;
    }
    printf("NVIDIA driver %s. Jobs may have %zu of %zu cards.\n", survey->driver_version, survey->offered.count,
           survey->n_gpus);
    if (survey->cdi_spec)
        printf("What they are given comes from %s.\n", survey->cdi_spec);
    for (size_t i = 0; i < survey->n_gpus; i++)
        print_gpu(&survey->gpus[i]);
    if (survey->offered.count > 0) {
        puts("\nWith any card:");
        print_grant(&survey->common);
    }
}
