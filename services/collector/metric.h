/* One record of metrics, as collectors make it and the API takes it:
 *
 *     {"origin": 123, "time": epoch ms, "grouplabel": "train", "subid": "", "run": "",
 *      "etimes": {"iteration": {"type": "INT", "value": "7"}}, "values": {"loss": {"type": "FLOAT", "value": "0.25"}}}
 *
 * `origin` is a digest of the place that the record was read from. A job keeps only the first record of each origin,
 * which is why nothing is doubled when a batch is sent again, or a file is copied, written afresh or restored. */
#pragma once

#include "manifest/manifest.h"
#include "json/json.h"

enum {
    METRIC_NAME_MAX = 256,       /* bytes of a label, a subid, a run or a key */
    METRIC_ENTRIES_MAX = 1000,   /* in each of etimes and values */
    METRIC_BYTES_MAX = 64 << 10, /* of the keys and texts in each of them */
    METRIC_BATCH_BYTES_MAX = 2 << 20,
    METRIC_MESSAGE_MAX = 8000, /* FfDL's CLI reads a websocket's message into 8 KiB */
};

/* All texts must be UTF-8. */
json_t *metric_new(uint64_t origin, int64_t time_ms, const char *label, const char *subid, const char *run);
/* `part` is "etimes" or "values". */
void metric_put(json_t *record, const char *part, const char *key, enum metric_type type, const char *text);
/* ERR_INVALID if it has another shape, or passes a limit. */
MUST_USE struct err *metric_check(const json_t *record);
MUST_USE struct err *metric_check_name(const char *what, const char *name);

/* Folds more bytes into an origin. */
uint64_t metric_digest(uint64_t origin, const void *bytes, size_t count);

/* The shortest text that reads back as `value`, or NaN, Infinity or -Infinity. */
char *metric_format(struct arena *arena, double value, bool single);
/* 2018-02-20T14:07:59.722Z */
char *metric_timestamp(struct arena *arena, int64_t time_ms);
/* Whether an entry's text is a number, finite or not. */
MUST_USE bool metric_number(const json_t *entry, double *number);
/* The entry of etimes that is named like a step, or else its first INT. */
MUST_USE bool metric_step(const json_t *record, int64_t *step);

/* A record of the `emetrics` route as an array of FfDL's MetricData: just one, unless its values need several messages
 * of METRIC_MESSAGE_MAX. */
json_t *metric_messages(const json_t *record);
