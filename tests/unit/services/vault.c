#include "support/support.h"

#include "base/text.h"
#include "vault/password.h"
#include "vault/vault.h"

Test(vault, a_sealed_key_opens_only_with_its_own_secret_and_job)
{
    AUTO(arena) arena = arena_new();
    struct vault ours, theirs;
    vault_init(&ours, "one");
    vault_init(&theirs, "two");
    struct data_store sealed = { .connection.secret_key = "hunter2" }, store;
    vault_seal(&ours, arena, "job", &(struct manifest){ .stores = &sealed, .n_stores = 1 });
    struct manifest spec = { .stores = &store, .n_stores = 1 };
    cr_assert(!strstr(sealed.connection.secret_key, "hunter2"));

    store = sealed;
    CHECK_ERR(vault_unseal(&theirs, arena, "job", &spec), ERR_INVALID, "another FFDL_SECRET_KEY");
    store = sealed;
    CHECK_ERR(vault_unseal(&ours, arena, "other", &spec), ERR_INVALID, "another FFDL_SECRET_KEY");
    store = sealed;
    CHECK_OK(vault_unseal(&ours, arena, "job", &spec));
    cr_assert_str_eq(store.connection.secret_key, "hunter2");
}

Test(vault, every_secret_is_sealed_and_an_access_key_that_was_stored_plain_is_still_read)
{
    AUTO(arena) arena = arena_new();
    struct vault vault;
    vault_init(&vault, "one");
    struct data_store stores[] = {
        { .connection = { .access_key = "who", .secret_key = "key", .session_token = "token" } },
        { .connection = { .access_key = "who", .secret_key = "key" } },
        { .id = "the platform's" }
    };
    struct variable env[] = { { "A", "value" }, { "B", "" } };
    struct manifest spec = { .stores = stores, .n_stores = COUNT(stores), .env = { env, COUNT(env) } };
    const char **secrets[] = { &stores[0].connection.access_key, &stores[0].connection.secret_key,
                               &stores[0].connection.session_token, &env[0].value, &env[1].value };
    const char *plain[] = { "who", "key", "token", "value", "" };
    vault_seal(&vault, arena, "job", &spec);
    for (size_t i = 0; i < COUNT(secrets); i++)
        cr_assert_str_eq(vault_unseal_text(&vault, arena, "job", *secrets[i]), plain[i]);

    const char *stored_plain = stores[1].connection.access_key = arena_printf(arena, "%0100d", 7);
    CHECK_OK(vault_unseal(&vault, arena, "job", &spec));
    for (size_t i = 0; i < COUNT(secrets); i++)
        cr_assert_str_eq(*secrets[i], plain[i]);
    cr_assert(text_equal(stores[1].connection.access_key, stored_plain) && !stores[2].connection.access_key);
}

Test(vault, a_token_names_its_learner_and_no_change_to_it_passes)
{
    AUTO(arena) arena = arena_new();
    struct vault vault;
    vault_init(&vault, "one");
    const char *token = vault_token(&vault, arena, (struct learner_id){ 42, 3 });
    struct learner_id learner;
    CHECK_OK(vault_check_token(&vault, token, &learner));
    cr_assert(learner.attempt == 42 && learner.number == 3);
    for (size_t i = 0; token[i]; i++) {
        char *changed = arena_strdup(arena, token);
        changed[i] = token[i] == '1' ? '2' : '1';
        CHECK_ERR(vault_check_token(&vault, changed, &learner), ERR_UNAUTHORIZED, "no runner's token");
        CHECK_ERR(vault_check_token(&vault, arena_copy(arena, token, i), &learner), ERR_UNAUTHORIZED, "token");
    }
}

Test(password, a_remembered_one_is_right_only_for_the_hash_that_it_was_checked_against)
{
    AUTO(arena) arena = arena_new();
    AUTO(password_checker) checker = password_checker_new();
    const char *before, *after;
    CHECK_OK(password_hash(arena, "old", &before));
    CHECK_OK(password_hash(arena, "new", &after));
    cr_assert(text_starts_with(before, "$argon2id$"));
    cr_assert(!password_is_remembered(checker, before, "old") && password_is_right(checker, before, "old"));
    cr_assert(password_is_remembered(checker, before, "old"));
    cr_assert(!password_is_remembered(checker, before, "ol") && !password_is_remembered(checker, after, "old"));
    cr_assert(!password_is_right(checker, before, "ol"));
    cr_assert(!password_is_right(checker, after, "old"));
    cr_assert(!password_is_right(checker, NULL, "old"));
}
