/* The HTTP client against a server of the test's own, on loopback. */
#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "http_client/http_client.h"
#include "support/support.h"

static int listener;
static char url[64];

static void listen_on_loopback(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    listener = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(bind(listener, &address, sizeof address) == 0 && listen(listener, 4) == 0);
    cr_assert(getsockname(listener, &address, &(socklen_t){ sizeof address }) == 0);
    snprintf(url, sizeof url, "http://127.0.0.1:%d/secret", ntohs(address.sin_port));
}

TestSuite(http, .init = listen_on_loopback);

/* Serves one connection, and counts its requests, each of which ends with an empty line. */
static void *serve(void *requests)
{
    static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";
    AUTO_FD peer = accept(listener, NULL, NULL);
    char byte;
    for (uint32_t last = 0; read(peer, &byte, 1) == 1;)
        if ((last = last << 8 | byte) == 0x0d0a0d0a) {
            ++*(int *)requests;
            err_free(file_write_all(peer, reply, strlen(reply)));
        }
    return NULL;
}

static void note_progress(void *context, int64_t sent, int64_t to_send, int64_t received, int64_t to_receive)
{
    memcpy(context, (int64_t[]){ sent, to_send, received, to_receive }, sizeof(int64_t[4]));
}

Test(http, progress_is_told_and_a_kept_connection_does_not_get_past_a_later_guard)
{
    int requests = 0;
    int64_t told[4] = { 0 };
    pthread_t server = thread_start(serve, &requests);
    struct http_client *client = http_client_new();
    AUTO_REPLY reply = { 0 };
    struct http_call call = { .method = "PUT",
                              .url = url,
                              .body = &(struct http_body){ .bytes = "abc", .length = 3 },
                              .progress = note_progress,
                              .context = told };
    CHECK_OK(http_client_call(client, &call, &reply));
    cr_assert_arr_eq(told, ((int64_t[]){ 3, 3, 5, 5 }), sizeof told);
    call.guard = &(struct address_guard){ 0 };
    CHECK_ERR(http_client_call(client, &call, &reply), ERR_INVALID, "127.0.0.1, a loopback address");
    http_client_free(client);
    pthread_join(server, NULL);
    cr_assert_eq(requests, 1);
}

Test(http, a_deadline_ends_a_call_that_is_never_answered)
{
    AUTO(http_client) client = http_client_new();
    AUTO_REPLY reply = { 0 };
    struct http_call call = {
        .method = "GET", .url = url, .stall_seconds = HTTP_STALL_FOR_EVER, .deadline = clock_seconds() + 0.05
    };
    AUTO(err) err = http_client_call(client, &call, &reply);
    cr_assert(err_is(err, ERR_UNAVAILABLE) && !strstr(err->message, "secret"));
    call.deadline = clock_seconds();
    CHECK_ERR(http_client_call(client, &call, &reply), ERR_UNAVAILABLE, "run out");
}
