/* A collector on the test's folder, and what it has said. */
#pragma once

#include <event.pb-c.h>

#include "base/buf.h"
#include "collector/collector.h"
#include "support/support.h"

struct rig {
    struct arena *arena;
    struct evaluation_metrics settings;
    int root;
    struct collector *collector;
    json_t *records, *origins;
    size_t n_told;
    struct buf notices; /* a line each */
};

/* Its folders are /job/logs and /results, and the rest of /job, but not /job/data. */
struct rig *rig_new(struct evaluation_metrics settings);
struct rig *rig_of_host(struct evaluation_metrics settings, const char *host);
void rig_free(struct rig *rig);
DEFINE_AUTO(rig)

void rig_append(const char *path, const void *bytes, size_t count);
void rig_say(const char *path, const char *text);
/* Polls until nothing is waiting, and gives the new records as "label[/subid]@step key=value ...; ...". Like the API,
 * it drops those whose origin it has seen. */
const char *rig_poll(struct rig *rig, double now);
const char *rig_finish(struct rig *rig);
void rig_check_one_notice(const struct rig *rig, const char *words);

/* Appends a record of an event file. */
void rig_event(struct buf *out, int64_t step, Board__Scalar **scalars, size_t count);
void rig_scalar(struct buf *out, int64_t step, const char *tag, float value);
