/* What the server says of itself. */
#include "api/call.h"
#include "openapi/openapi.h"

struct err *api_version(struct http_request *request)
{
    reply_json(request, 200, json_pack("{ss}", "version", FFDL_VERSION));
    return NULL;
}

struct err *api_openapi(struct http_request *request)
{
    json_t *document;
    TRY(openapi_document(request->arena, &document));
    reply_json(request, 200, document);
    return NULL;
}

struct err *api_docs(struct http_request *request)
{
    json_auto_t *document = NULL;
    TRY(openapi_document(request->arena, &document));
    struct openapi_page page = openapi_page(request->arena, document);
    http_add_header(request, "Content-Security-Policy", page.policy);
    http_respond(request, 200, "text/html; charset=utf-8", page.html);
    return NULL;
}
