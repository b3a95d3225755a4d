/* /v1/tokens. */
#include "db/tokens.h"

#include "api/fields.h"
#include "api/login.h"
#include "api/tokens.h"
#include "base/text.h"
#include "quantity/quantity.h"
#include "vault/api_token.h"

static json_t *moment_or_null(int64_t ms)
{
    return ms ? json_integer(ms) : json_null();
}

static json_t *view_token(const struct token *token)
{
    return json_pack("{ss sI so so sb}", "name", token->name, "created_ms", (json_int_t)token->created_ms, "expires_ms",
                     moment_or_null(token->expires_ms), "used_ms", moment_or_null(token->used_ms), "expired",
                     token->expired);
}

struct err *api_tokens(struct http_request *request)
{
    struct token *tokens;
    size_t count;
    TRY(db_tokens(worker_of(request)->db, request->arena, call_of(request)->user, &tokens, &count));
    json_t *views = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(views, view_token(&tokens[i]));
    reply_json(request, 200, json_pack("{so}", "tokens", views));
    return NULL;
}

struct err *token_check_name(const char *name)
{
    if (user_name_is_valid(name))
        return NULL;
    return err_new(ERR_INVALID,
                   "a token's name is up to %d letters, digits and ._-@, and starts with a letter or digit",
                   USER_NAME_MAX);
}

static struct err *read_life(struct arena *arena, const json_t *member, int64_t *seconds)
{
    if (!member || json_is_null(member))
        return NULL;
    const struct yml node = { .kind = YML_SCALAR, .file = "",
                              .text = json_is_number(member) ? arena_printf(arena, "%f", json_number_value(member))
                                                             : json_string_value(member) ?: "?" };
    TRY(err_ignore(ERR_INVALID, quantity_read_duration(&node, seconds)));
    if (*seconds > 0)
        return NULL;
    return err_new(ERR_INVALID, "give the time to expiry as seconds, or like 12h or 30d, up to ten years; or leave it "
                                "out, for a token that lasts until it is revoked");
}

static struct err *add_with_body(struct http_request *request)
{
    struct call *call = call_of(request);
    struct token token = { .owner = call->user, .demo = call->caller.demo };
    json_auto_t *body = NULL;
    int64_t seconds = 0;
    TRY(fields_read(request, WORDS("name", "expires_in"), &body));
    TRY(fields_text(request->arena, body, "name", true, &token.name));
    TRY(token_check_name(token.name));
    call->caller.target = token.name;
    TRY(read_life(request->arena, json_object_get(body, "expires_in"), &seconds));
    if (seconds > 0)
        call->caller.detail = arena_printf(request->arena, "for %s", quantity_duration_text(request->arena, seconds));
    const char *secret = api_token_new(request->arena);
    TRY(db_token_add(worker_of(request)->db, request->arena, login_digest(request, secret), seconds, &token));
    json_t *view = view_token(&token);
    json_object_set_new(view, "token", json_string(secret));
    reply_json(request, 201, view);
    http_add_header(request, "Cache-Control", "no-store");
    return NULL;
}

struct err *api_token_add(struct http_request *request)
{
    TRY(login_refuse_token(request, "make a token"));
    return http_expect_body(request, FIELDS_BYTES_MAX, add_with_body);
}

struct err *api_token_revoke(struct http_request *request)
{
    struct call *call = call_of(request);
    const char *name = call->words[0];
    TRY(token_check_name(name));
    TRY(db_token_revoke(worker_of(request)->db, call->user, name));
    reply_json(request, 200, json_pack("{ss}", "name", name));
    return NULL;
}
