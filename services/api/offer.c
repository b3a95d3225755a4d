/* GET /v1/frameworks */
#include "api/offer.h"

#include <string.h>

#include "db/offer.h"

struct err *api_offer(struct http_request *request, const struct offer **offer)
{
    const char *text = NULL;
    TRY(db_offer(worker_of(request)->db, request->arena, &text));
    *offer = &worker_of(request)->api->settings->offer;
    if (!text)
        return NULL;
    json_auto_t *json = NULL;
    TRY(err_as(ERR_INTERNAL, json_parse(text, strlen(text), &json)));
    struct offer *theirs = ARENA_NEW(request->arena, struct offer, 1);
    *theirs = offer_from_json(request->arena, json);
    *offer = theirs;
    return NULL;
}

static json_t *view_framework(const struct framework *framework)
{
    const char *kind = framework->image ? "image" : framework->prefix ? "prefix" : "native";
    return json_pack("{ss ss ss* so sb ss*}", "name", framework->name, "kind", kind, "image", framework->image,
                     "versions", json_texts(framework->versions), "available", !framework->obstacle, "reason",
                     framework->obstacle);
}

struct err *api_frameworks(struct http_request *request)
{
    const struct offer *offer = NULL;
    TRY(api_offer(request, &offer));
    json_t *list = json_array();
    for (size_t i = 0; i < offer->n_frameworks; i++)
        json_array_append_new(list, view_framework(&offer->frameworks[i]));
    reply_json(request, 200, json_pack("{so}", "frameworks", list));
    return NULL;
}
