#include "events/events.h"

#include <event.pb-c.h>
#include <glob.h>

#include "base/file.h"
#include "support/support.h"

static const uint8_t *take_checked(const char **at, size_t count)
{
    const char *bytes = *at;
    uint32_t checksum;
    memcpy(&checksum, bytes + count, sizeof checksum);
    cr_assert_eq(checksum, events_checksum(bytes, count));
    *at += count + sizeof checksum;
    return (const uint8_t *)bytes;
}

static Board__Event *take_event(const char **at)
{
    uint64_t count;
    memcpy(&count, take_checked(at, sizeof count), sizeof count);
    return board__event__unpack(NULL, count, take_checked(at, count));
}

Test(events, the_checksum_is_a_masked_crc32c)
{
    uint32_t rotated = events_checksum("123456789", 9) - 0xa282ead8u;
    cr_assert_eq(rotated << 15 | rotated >> 17, 0xe3069283u); /* the standard check value */
}

Test(events, a_file_holds_its_version_its_first_step_and_each_point_before_it_is_closed)
{
    AUTO(arena) arena = arena_new();
    AUTO(events) events = NULL;
    CHECK_OK(events_open(arena_printf(arena, "%s/new", test_folder()), 41, &events));
    CHECK_OK(events_add(events, INT64_C(1) << 40, "train/loss", 0.25));

    glob_t found;
    AUTO_BUF file = { 0 };
    cr_assert_eq(glob(arena_printf(arena, "%s/new/events.out.tfevents.*", test_folder()), 0, NULL, &found), 0);
    CHECK_OK(file_read(found.gl_pathv[0], KIB, &file));
    globfree(&found);

    const char *at = file.data;
    Board__Event *read[3];
    for (size_t i = 0; i < COUNT(read); i++)
        read[i] = take_event(&at);
    cr_assert_eq(at, file.data + file.length);
    cr_assert_str_eq(read[0]->file_version, "brain.Event:2");
    cr_assert(read[1]->session_log && read[1]->step == 41);
    cr_assert(read[2]->step == INT64_C(1) << 40 && read[2]->summary->value[0]->simple_value == 0.25f);
    cr_assert_str_eq(read[2]->summary->value[0]->tag, "train/loss");
    for (size_t i = 0; i < COUNT(read); i++)
        board__event__free_unpacked(read[i], NULL);
}
