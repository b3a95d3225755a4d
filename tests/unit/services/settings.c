#include "support/support.h"

#include "settings/settings.h"

static struct err *read_text(struct arena *arena, const char *text, struct settings *settings)
{
    *settings = (struct settings){ 0 };
    return settings_read_file(arena, test_file(arena, "c.yml", text, strlen(text)), settings);
}

Test(settings, a_file_adds_frameworks_beside_native_and_sizes_the_machine)
{
    AUTO(arena) arena = arena_new();
    struct settings settings;
    CHECK_OK(read_text(arena, "frameworks: {py: {prefix: /usr, env: {A: 1}}}\nmachine: {cpus: 1.5, memory: 2GiB}",
                       &settings));
    cr_assert(settings_framework(&settings, "native") && !settings_framework(&settings, "Py"));
    cr_assert_str_eq(settings_framework(&settings, "py")->env[0], "A=1");
    cr_assert(settings.millicpus == 1500 && settings.memory_bytes == 2 * GIB);
}

Test(settings, a_wrong_file_is_refused_by_line_and_field)
{
    static const char *const cases[][2] = {
        { "framework: {}", "c.yml:1: framework: unknown key; did you mean 'frameworks'?" },
        { "frameworks:\n  py: {prefix: usr}", "c.yml:2: frameworks.py.prefix: 'usr' will not do; give the absolute" },
        { "frameworks:\n  py:", "c.yml:2: frameworks.py: expected keys and values" },
        { "frameworks:\n  py: {image: x}", "frameworks.py.image: this release runs no images" },
        { "frameworks:\n  native: {prefix: /usr}", "already a framework of this name" },
        { "machine: {memory: 8}", "machine.memory: '8' is not a size" },
        { "gpus: {use: 2}", "gpus.use: expected a list" },
        { "gpus: {use: [0, H100]}", "gpus.use[1]: 'H100' will not do; give a card's index or UUID" },
        { "gpus: {use: [~]}", "gpus.use[0]: " },
        { "gpus: {cdi_folders: [cdi]}", "gpus.cdi_folders[0]: 'cdi' will not do; give an absolute path" },
        { "gpus: {device_folder: dev}", "gpus.device_folder: 'dev' will not do" },
    };
    AUTO(arena) arena = arena_new();
    struct settings settings;
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_ERR(read_text(arena, cases[i][0], &settings), ERR_INVALID, cases[i][1]);
}
