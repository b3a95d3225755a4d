#include "support/support.h"

#include "launcher/plan.h"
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
