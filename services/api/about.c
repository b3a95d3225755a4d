/* What the server says of itself. */
#include "api/call.h"

struct err *api_version(struct http_request *request)
{
    reply_json(request, 200, json_pack("{ss}", "version", FFDL_VERSION));
    return NULL;
}
