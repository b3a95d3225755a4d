/* A whole GPU, as it is offered, booked and shown. */
#pragma once

#include "json/json.h"

struct card {
    const char *uuid; /* what it is booked by: the index can change at a reboot */
    const char *name; /* the driver's, such as "NVIDIA H100 80GB HBM3" */
    int index;        /* as nvidia-smi numbers it */
    int64_t memory_bytes;
};

struct cards {
    struct card *items;
    size_t count;
};

/* Whether a manifest's `gpu_type` selects it: the type must be made of whole words of its name, in their order,
 * whatever the case and the punctuation, after any "nvidia" and "tesla". NULL selects every card. */
bool card_is_of_type(const struct card *card, const char *type);
int64_t cards_count_of_type(struct cards cards, const char *type);
bool cards_equal(struct cards a, struct cards b);
/* "2 x NVIDIA A10, 1 x Tesla T4" */
const char *cards_describe(struct arena *arena, struct cards cards);

/* The form that is stored and shown. The result of the second borrows nothing. */
json_t *cards_to_json(struct cards cards);
struct cards cards_from_json(struct arena *arena, const json_t *json);
