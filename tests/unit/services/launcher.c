#include "support/support.h"

#include <sys/stat.h>
#include <unistd.h>

#include "launcher/image.h"
#include "yml/yml.h"

static const char *compose(struct arena *arena, const char *const *of_image)
{
    const struct environment env = { .defaults = WORDS("PATH=/bin", "LANG=C.UTF-8"),
                                     .overrides = WORDS("HOME=/home/learner", "A=first", "A=last"),
                                     .appended = WORDS("PATH=/driver/bin", "LD_LIBRARY_PATH=/driver/lib") };
    json_auto_t *list = environment_compose(&env, of_image);
    return json_print(arena, list);
}

Test(launcher, an_images_variables_come_between_the_defaults_and_the_overrides_and_the_driver_comes_last)
{
    AUTO(arena) arena = arena_new();
    cr_assert_str_eq(compose(arena, WORDS("PATH=/conda", "HOME=/root", "LD_LIBRARY_PATH=/cuda", "B=x=y")),
                     "[\"PATH=/conda:/driver/bin\",\"LANG=C.UTF-8\",\"HOME=/home/learner\","
                     "\"LD_LIBRARY_PATH=/cuda:/driver/lib\",\"B=x=y\",\"A=last\"]");
}

/* An empty part of a search path would stand for the current folder, and runc refuses a variable with no name. */
Test(launcher, an_images_empty_and_malformed_variables_do_no_harm)
{
    AUTO(arena) arena = arena_new();
    cr_assert_str_eq(compose(arena, WORDS("LD_LIBRARY_PATH=", "BARE", "=x", "")),
                     "[\"PATH=/bin:/driver/bin\",\"LANG=C.UTF-8\",\"LD_LIBRARY_PATH=/driver/lib\","
                     "\"HOME=/home/learner\",\"A=last\"]");
}

Test(launcher, a_clusters_variables_are_removed_from_an_images_but_not_from_the_operators)
{
    AUTO(arena) arena = arena_new();
    const char *const none[] = { NULL };
    const struct environment env = { none, WORDS("MONGO_URL=operator"), none };
    json_auto_t *list = environment_compose(&env, WORDS("KUBERNETES_PORT=1", "HOSTNAME=builder", "HOST=kept"));
    cr_assert_str_eq(json_print(arena, list), "[\"HOST=kept\",\"MONGO_URL=operator\"]");
}

Test(launcher, an_images_links_go_from_the_way_to_its_mounts_and_none_is_followed)
{
    AUTO(arena) arena = arena_new();
    test_file(arena, "outside/file", "", 0);
    test_file(arena, "root/etc/file", "", 0);
    cr_assert_eq(chdir(test_folder()), 0);
    const char *const links[] = { "root/dev", "root/opt", "root/etc/hosts", "root/lib", "outside/ffdl" };
    for (size_t i = 0; i < COUNT(links); i++)
        cr_assert_eq(symlink(arena_printf(arena, "%s/outside", test_folder()), links[i]), 0);
    json_auto_t *mounts = json_array();
    for (const char *const *place = WORDS("/dev", "/opt/ffdl/bin", "/etc/hosts", "/etc/file/x", "/job"); *place;)
        json_array_append_new(mounts, json_pack("{ss}", "destination", *place++));
    CHECK_OK(image_clear_links("root", mounts));
    for (size_t i = 0; i < COUNT(links); i++)
        cr_assert_eq(lstat(links[i], &(struct stat){ 0 }) == 0, i >= 3, "%s", links[i]);
}
