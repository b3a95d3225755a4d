/* Who is calling: by a gateway's word, by HTTP Basic, by a token, or by a session's cookie. Whatever checks a login
 * fills in the call's `caller`, and if it is good its `user` and `admin`; fails with ERR_UNAUTHORIZED, ERR_FORBIDDEN or
 * ERR_BUSY; and may move the step to another lane. */
#pragma once

#include "api/call.h"
#include "api/credentials.h"

#define DEMO_USER "test-user"

/* Takes the first of the four that the request has. */
MUST_USE struct err *login_identify(struct http_request *request, bool demo_needs_no_password);
/* A name and a password, for which no token can stand. */
MUST_USE struct err *login_check(struct http_request *request, struct credentials given);
/* Fails if the login that let this request in would no longer do so, or is no longer an admin's. */
MUST_USE struct err *login_recheck(struct http_request *request);
/* ERR_FORBIDDEN if the caller has only a token, which must not lead to a login that outlives it. */
MUST_USE struct err *login_refuse_token(const struct http_request *request, const char *deed);

/* Whether the server has the demo login at all; and whether this request may use it. */
MUST_USE struct err *login_demo_is_on(const struct api *api, struct db *db, bool *on);
MUST_USE struct err *login_check_demo(struct http_request *request);

/* What follows `scheme` in the Authorization header, or NULL. */
const char *login_authorization(const struct http_request *request, const char *scheme);
/* By which the database knows a token, or a session's cookie. */
const char *login_digest(const struct http_request *request, const char *secret);
