/* Jansson, fitted to our arenas and errors. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/err.h"

MUST_USE struct err *json_parse(const char *text, size_t length, json_t **out);
/* Compact, with numbers as short as they were typed. */
char *json_print(struct arena *arena, const json_t *json);

/* A new array of the strings between the single spaces of `text`. */
json_t *json_words(const char *text);

/* A member of an object, which may be NULL. One that is missing or of another type gives NULL or 0. */
const char *json_member_text(const json_t *object, const char *key);
int64_t json_member_int(const json_t *object, const char *key);
double json_member_number(const json_t *object, const char *key);
/* The place of its text among `names`, which a NULL ends; 0 if it is missing. For what we have stored ourselves. */
MUST_USE struct err *json_member_choice(const json_t *object, const char *key, const char *const *names, int *index);
/* Its text, copied so that it outlives the object. */
const char *json_member_copy(struct arena *arena, const json_t *object, const char *key);

/* An array of strings from a list that a NULL ends, and such a list from a member. */
json_t *json_texts(const char *const *texts);
const char **json_member_texts(struct arena *arena, const json_t *object, const char *key);
