#include "support/support.h"

#include "cli/job.h"

static struct err *pick(const char *word, enum naming naming, const char *expected)
{
    static const char *const jobs[][2] = {
        { "training-net-aaaaaaaa", "net" },
        { "training-net-2-bbbbbbbb", "net-2" },
        { "training-twin-cccccccc", "twin" },
        { "training-twin-dddddddd", "twin" },
        { "training-training-net-2-eeeeeeee", "training-net-2" },
        { "training-training-twin-cccccc-ffffffff", "training-twin-cccccccc" },
        { "training-wide-net-gggggggg", "Wide Net" },
        { "training-net-aaaaaaaa", "net" }, /* found by its name and again by its id */
    };
    AUTO(arena) arena = arena_new();
    json_auto_t *views = json_array();
    for (size_t i = 0; i < COUNT(jobs); i++)
        json_array_append_new(views, json_pack("{ss ss}", "model_id", jobs[i][0], "name", jobs[i][1]));
    const char *id;
    TRY(job_pick(arena, views, word, naming, &id));
    cr_assert_str_eq(id, expected ? expected : "none");
    return NULL;
}

Test(naming, an_id_wins_over_a_name_and_a_name_over_a_slug)
{
    CHECK_OK(pick("training-twin-cccccccc", NAMING_SURE, "training-twin-cccccccc"));
    CHECK_OK(pick("net", NAMING_SURE, "training-net-aaaaaaaa"));
    CHECK_OK(pick("Wide Net", NAMING_SURE, "training-wide-net-gggggggg"));
    CHECK_OK(pick("twin-d", NAMING_SURE, "training-twin-dddddddd"));
    CHECK_OK(pick("training-twin-d", NAMING_SURE, "training-twin-dddddddd"));
}

Test(naming, a_word_that_fits_two_jobs_lists_them)
{
    CHECK_ERR(pick("twin", NAMING_ANY, NULL), ERR_INVALID,
              "fits 2 jobs; name one by its id:\n  training-twin-cccccccc");
    CHECK_ERR(pick("ne", NAMING_ANY, NULL), ERR_INVALID, "\n  training-net-2-bbbbbbbb   net-2");
    CHECK_ERR(pick("training-net-2", NAMING_ANY, NULL), ERR_INVALID, "fits 2 jobs");
}

Test(naming, a_slug_alone_is_enough_to_look_but_not_to_destroy)
{
    CHECK_OK(pick("wide", NAMING_ANY, "training-wide-net-gggggggg"));
    CHECK_ERR(pick("wide", NAMING_SURE, NULL), ERR_INVALID, "too little to go by");
    CHECK_ERR(pick("training-wide-net-", NAMING_SURE, NULL), ERR_INVALID, "training-wide-net-gggggggg");
    CHECK_ERR(pick("", NAMING_ANY, NULL), ERR_NOT_FOUND, "you have no job");
    CHECK_ERR(pick("wide net", NAMING_ANY, NULL), ERR_NOT_FOUND, "you have no job 'wide net'");
}
