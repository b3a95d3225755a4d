#include "rig.h"

#include "kube/records.h"
#include "kube/watch.h"
#include "yml/yml.h"

#define EVENT(type, name, version) \
    "{\"type\":\"" type "\",\"object\":{\"metadata\":{\"name\":\"" name "\",\"resourceVersion\":\"" version "\"}}}\n"

static void write_down(void *heard, const json_t *object, bool deleted)
{
    buf_printf(heard, "%c%s ", deleted ? '-' : '+', kube_text(object, "metadata.name"));
}

Test(kube_watch, events_are_heard_wherever_the_stream_is_cut)
{
    static const char stream[] = EVENT("ADDED", "a", "1") EVENT("MODIFIED", "b", "2") "\r\n" EVENT("DELETED", "a", "3")
        EVENT("BOOKMARK", "", "9") "{\"type\":\"ADDED\",\"obj";
    for (size_t piece = 1; piece < sizeof stream; piece++) {
        AUTO_BUF heard = { 0 };
        AUTO_WATCH watch = { write_down, .context = &heard };
        for (size_t at = 0; at < strlen(stream); at += piece)
            CHECK_OK(kube_watch_feed(&watch, stream + at, MIN(piece, strlen(stream) - at)));
        CHECK_TEXT(heard.data, "+a +b -a ");
        CHECK_TEXT(watch.version.data, "9");
    }
}

Test(kube_watch, an_expired_version_is_told_from_a_passing_fault)
{
    static const struct {
        const char *line;
        enum err_kind kind;
        const char *words;
    } cases[] = {
        { "{'type': 'ERROR', 'object': {'code': 410, 'message': 'too old'}}", ERR_CONFLICT, "too old" },
        { "{'type': 'ERROR', 'object': {'code': 504, 'details': {'causes': [{'reason': 'ResourceVersionTooLarge'}]}}}",
          ERR_CONFLICT, "504" },
        { "{'type': 'ERROR', 'object': {'code': 500, 'message': 'a\\nb'}}", ERR_UNAVAILABLE, "answers 500: a b" },
        { "{'type': 'ADDED', 'object': {}}", ERR_UNAVAILABLE, "no version" },
        { "['ADDED']", ERR_UNAVAILABLE, "no event" },
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_WATCH watch = { 0 };
        const char *line = arena_printf(arena, "%s\n", json_print(arena, parsed("%s", cases[i].line)));
        CHECK_ERR(kube_watch_feed(&watch, line, strlen(line)), cases[i].kind, cases[i].words);
    }
    AUTO_WATCH watch = { 0 };
    CHECK_ERR(kube_watch_feed(&watch, arena_alloc(arena, KUBE_EVENT_BYTES_MAX + 1, 1), KUBE_EVENT_BYTES_MAX + 1),
              ERR_CONFLICT, "over 16 MiB");
}

Test(kube_watch, only_an_object_that_exists_is_a_conflict)
{
    CHECK_ERR(kube_refusal(409, parsed("{'reason': 'AlreadyExists', 'message': 'it is'}")), ERR_CONFLICT, "it is");
    CHECK_ERR(kube_refusal(409, parsed("{'reason': 'Conflict'}")), ERR_UNAVAILABLE, "answers 409");
    CHECK_ERR(kube_refusal(429, NULL), ERR_UNAVAILABLE, "answers 429");
    CHECK_ERR(kube_refusal(422, parsed("{'message': 'no'}")), ERR_INVALID, "no");
}

static void digest_colour(const void *context, const json_t *object, struct buf *digest)
{
    (void)context;
    if (json_member_text(object, "colour"))
        buf_append(digest, json_member_text(object, "colour"), strlen(json_member_text(object, "colour")) + 1);
}

static json_t *thing(const char *name, const char *colour)
{
    return parsed("{'metadata': {'namespace': 'n', 'name': '%s'}, 'colour': '%s'}", name, colour);
}

static void describe(void *text, const struct kube_record *record)
{
    buf_printf(text, "%s=%s%s ", record->name, (const char *)record->digest, record->gone ? "(gone)" : "");
}

#define CHECK_RECORDS(records, expected) \
    do { \
        AUTO_BUF text_ = { 0 }; \
        kube_records_visit(records, describe, &text_); \
        CHECK_TEXT(buf_text(&text_), expected); \
    } while (0)

Test(kube_records, only_a_change_to_the_digest_is_news)
{
    struct kube_records records = { .digest = digest_colour };
    cr_assert(kube_records_hear(&records, thing("b", "red"), false));
    cr_assert(kube_records_hear(&records, thing("a", "red"), false));
    cr_assert(!kube_records_hear(&records, thing("b", "red"), false));
    cr_assert(!kube_records_hear(&records, parsed("{'metadata': {'name': 'dull'}}"), false));
    cr_assert(kube_records_hear(&records, thing("b", "blue"), false));
    CHECK_RECORDS(&records, "n/a=red n/b=blue ");
    cr_assert(kube_records_hear(&records, thing("a", "red"), true));
    CHECK_RECORDS(&records, "n/b=blue ");
    kube_records_release(&records);
}

Test(kube_records, what_was_just_made_outlasts_an_older_listing_and_never_overrules_the_watch)
{
    struct kube_records records = { digest_colour, .mourning_seconds = 1000 };
    for (const char *const *name = WORDS("kept", "missed", "deleted"); *name; name++)
        kube_records_hear(&records, thing(*name, "old"), false);
    kube_records_hear(&records, thing("deleted", "old"), true);
    kube_records_begin_listing(&records);
    kube_records_hear(&records, thing("kept", "old"), false);
    for (const char *const *name = WORDS("kept", "made", "deleted"); *name; name++)
        kube_records_add(&records, thing(*name, "new"));
    cr_assert(kube_records_end_listing(&records));
    kube_records_expire(&records);
    CHECK_RECORDS(&records, "n/deleted=old(gone) n/kept=old n/made=new n/missed=old(gone) ");
    kube_records_forget(&records, "n/kept");
    records.mourning_seconds = -1;
    kube_records_expire(&records);
    CHECK_RECORDS(&records, "n/made=new ");
    kube_records_release(&records);
}
