/* A folder of a store, as the routes for results and for data read it: a page of names or a piece of an object at a
 * time, so that no thread is held while the client reads. Every call here moves to the slow lane. */
#pragma once

#include "api/call.h"

struct folder {
    struct bucket_path path;
    struct store *outside; /* the user's own store; NULL for the platform's */
};

#define AUTO_FOLDER __attribute__((cleanup(folder_release))) struct folder

/* That of the request's job. If that is a sweep, its best trial becomes the request's job. */
MUST_USE struct err *folder_of_results(struct http_request *request, struct folder *folder);
void folder_release(struct folder *folder);
MUST_USE struct err *folder_store(struct http_request *request, const struct folder *folder, struct store **store);

/* A store's own token may spell out the last key of its page, which need not be the user's to see; so it is sealed.
 * These give the token in the request's `after`, and the `next` to show; each may be NULL. */
MUST_USE struct err *folder_page_start(struct http_request *request, struct bucket_path path, const char **from);
const char *folder_page_next(struct http_request *request, struct bucket_path path, const struct store_page *page);
/* The page that the request's `prefix` and `after` ask for, whose `next` is fit to be shown. */
MUST_USE struct err *folder_page(struct http_request *request, const struct folder *folder, struct store_page *page);
/* Appends the next piece of exactly that version of the object. */
MUST_USE struct err *folder_read(struct http_request *request, const struct folder *folder,
                                 const struct store_object *object, int64_t offset, struct buf *out);
/* Responds with the object as a download, which no browser will run. May take over what the folder holds. */
MUST_USE struct err *folder_send(struct http_request *request, struct folder *folder, const char *name);
