#include "protocols/request.h"

#include <string.h>

#include "base/text.h"

enum { ID_BYTES_MAX = 1024, REQUEST_BYTES_AN_ITEM = 4 };

struct err *request_check_model(const struct request *request, const char *name, const char *version)
{
    const char *own = request->service->settings.name;
    if (!text_equal(name, own))
        return err_new(ERR_NOT_FOUND, "there is no model '%.64s' here; this server has '%s'", name, own);
    if (!text_empty(version) && !text_equal(version, MODEL_VERSION))
        return err_new(ERR_NOT_FOUND, "'%s' has no version '%.64s'; ask for " MODEL_VERSION ", or for none", own,
                       version);
    return NULL;
}

struct err *request_set_id(struct request *request, const char *id)
{
    if (strlen(id) > ID_BYTES_MAX || !text_is_utf8(id))
        return err_new(ERR_INVALID, "the request's id must be UTF-8, of at most %d bytes", ID_BYTES_MAX);
    request->id = id;
    return NULL;
}

struct err *request_want(struct request *request, const char *name, bool raw)
{
    const struct served_tensor *output;
    TRY(served_find_output(request->service->served, name, &output));
    size_t at = 0;
    while (request->wanted[at].output && request->wanted[at].output != output)
        at++;
    request->wanted[at].output = output;
    request->wanted[at].raw = raw;
    return NULL;
}

void request_want_all(struct request *request, bool raw)
{
    const struct served *served = request->service->served;
    for (size_t i = 0; i < served->n_outputs; i++) {
        request->wanted[i].output = &served->outputs[i];
        request->wanted[i].raw = raw;
    }
}

size_t request_items_max(const struct request *request)
{
    return request->service->settings.request_bytes / REQUEST_BYTES_AN_ITEM;
}
