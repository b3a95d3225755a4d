/* Making, revoking and recognising the tokens of deployments. */
#include "db/deployment_tokens.h"

#include "api/deployments.h"
#include "api/fields.h"
#include "api/login.h"
#include "api/tokens.h"
#include "db/deployments.h"
#include "vault/api_token.h"

static struct err *find_deployment(struct http_request *request, struct deployment *deployment)
{
    const struct call *call = call_of(request);
    return db_deployment_get(worker_of(request)->db, request->arena, call->user, call->words[0], deployment);
}

static struct err *add_with_body(struct http_request *request)
{
    struct call *call = call_of(request);
    struct deployment deployment;
    json_auto_t *body = NULL;
    TRY(find_deployment(request, &deployment));
    struct deployment_token token = { .deployment_id = deployment.id, .demo = call->caller.demo };
    TRY(fields_read(request, WORDS("name"), &body));
    TRY(fields_text(request->arena, body, "name", true, &token.name));
    TRY(token_check_name(token.name));
    call->caller.detail = token.name;
    const char *secret = api_token_new(request->arena);
    TRY(db_deployment_token_add(worker_of(request)->db, request->arena, login_digest(request, secret), &token));
    reply_json(
        request, 201,
        json_pack("{ss sI ss}", "name", token.name, "created_ms", (json_int_t)token.created_ms, "token", secret));
    http_add_header(request, "Cache-Control", "no-store");
    return NULL;
}

struct err *api_deployment_token_add(struct http_request *request)
{
    TRY(login_refuse_token(request, "make a token"));
    return http_expect_body(request, FIELDS_BYTES_MAX, add_with_body);
}

struct err *api_deployment_token_revoke(struct http_request *request)
{
    struct call *call = call_of(request);
    const char *name = call->words[1];
    struct deployment deployment;
    TRY(find_deployment(request, &deployment));
    TRY(token_check_name(name));
    call->caller.detail = name;
    TRY(db_deployment_token_revoke(worker_of(request)->db, deployment.id, name));
    reply_json(request, 200, json_pack("{ss}", "name", name));
    return NULL;
}

static const char *offered_token(const struct http_request *request)
{
    struct credentials basic;
    const bool is_basic = credentials_read_basic(request->arena, http_header(request, "Authorization"), &basic);
    const char *secret = is_basic ? basic.password : login_authorization(request, "Bearer");
    return api_token_is_one(secret) ? secret : NULL;
}

struct err *deployment_token_identify(struct http_request *request)
{
    const char *secret = offered_token(request);
    if (!secret)
        return NULL;
    struct deployment_token *token = ARENA_NEW(request->arena, struct deployment_token, 1);
    TRY(db_deployment_token_find(worker_of(request)->db, request->arena, login_digest(request, secret), token));
    TRY(token->demo ? login_check_demo(request) : NULL);
    call_of(request)->pass = token->owner ? token : NULL;
    return NULL;
}

/* Seldon's first clients trade a key and a secret for a Bearer. Here the secret is one already. */
struct err *api_oauth_token(struct http_request *request)
{
    if (!call_of(request)->pass)
        return err_new(ERR_UNAUTHORIZED, "give a deployment's name as the key, and one of its tokens as the secret");
    reply_json(request, 200, json_pack("{ss ss}", "access_token", offered_token(request), "token_type", "bearer"));
    http_add_header(request, "Cache-Control", "no-store");
    return NULL;
}
