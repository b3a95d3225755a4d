#include "rig.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "kube/token.h"

#define PEM "-----BEGIN X-----\n"
#define PEM_BASE64 "LS0tLS1CRUdJTiBYLS0tLS0K"
#define SERVER "server: 'https://k:6443//'"

static const char *written(struct arena *arena, const char *cluster, const char *user)
{
    return arena_printf(
        arena,
        "current-context: b\n"
        "contexts:\n"
        "- {name: a, context: {cluster: other}}\n"
        "- name: b\n"
        "  context: {cluster: c, user: u, namespace: ml}\n"
        "clusters: [{name: other, cluster: {server: 'http://localhost:8001'}}, {name: c, cluster: {%s}}]\n"
        "users: [{name: u, user: {%s}}]\n",
        cluster, user);
}

static struct err *parse(struct arena *arena, const char *text, const char *context, struct kube_config *config)
{
    return kube_config_parse(arena, arena_printf(arena, "%s/config", test_folder()), text, strlen(text), context,
                             config);
}

Test(kube_config, a_context_picks_the_cluster_and_the_user_and_paths_are_from_the_files_folder)
{
    AUTO(arena) arena = arena_new();
    struct kube_config config;
    const char *text = written(arena, SERVER ", certificate-authority: pki/ca.crt",
                               "client-certificate: /c.crt, client-key-data: " PEM_BASE64 ", tokenFile: t, token: ''");
    CHECK_OK(parse(arena, text, NULL, &config));
    CHECK_TEXT(config.server, "https://k:6443");
    CHECK_TEXT(config.namespace, "ml");
    CHECK_TEXT(config.authority.file, arena_printf(arena, "%s/pki/ca.crt", test_folder()));
    CHECK_TEXT(config.token_file, arena_printf(arena, "%s/t", test_folder()));
    CHECK_TEXT(config.certificate.file, "/c.crt");
    CHECK_TEXT(config.key.text, PEM);
    cr_assert(!config.token);
    CHECK_OK(parse(arena, text, "a", &config));
    CHECK_TEXT(config.server, "http://localhost:8001");
    cr_assert(!config.namespace && !config.token_file && !config.key.text);
    CHECK_ERR(parse(arena, text, "z", &config), ERR_INVALID, "there is no context 'z'; name one of these: a, b");
}

Test(kube_config, a_file_saved_on_windows_reads_the_same)
{
    AUTO(arena) arena = arena_new();
    AUTO_BUF text = { 0 };
    struct kube_config config;
    buf_puts(&text, "\xEF\xBB\xBF");
    for (const char *c = written(arena, SERVER, "token: abc"); *c; c++)
        buf_puts(&text, *c == '\n' ? "\r\n" : (char[]){ *c, '\0' });
    CHECK_OK(parse(arena, text.data, NULL, &config));
    CHECK_TEXT(config.server, "https://k:6443");
    CHECK_TEXT(config.token, "abc");
}

Test(kube_config, what_cannot_be_honoured_is_refused_and_no_secret_is_quoted)
{
    static const char *const cases[][3] = {
        { "", "", "server" },
        { "server: 'https://'", "", "give an address such as" },
        { "server: 'k:6443'", "", "give an address such as" },
        { "server: 'https://me:SECRET@k'", "", "give an address such as" },
        { SERVER ", insecure-skip-tls-verify: true", "", "the certificate is always checked" },
        { SERVER ", proxy-url: 'http://me:SECRET@p'", "", "set HTTPS_PROXY" },
        { SERVER ", tls-server-name: k", "", "tls-server-name: this is not supported" },
        { SERVER, "auth-provider: {name: gcp}", "`exec` plug-in" },
        { SERVER, "username: me, password: SECRET", "use a token or a certificate" },
        { SERVER, "token: SECRET, as: someone", "as: this is not supported" },
        { SERVER, "client-certificate: c", "go together" },
        { SERVER, "client-certificate: c, client-key-data: SECRET",
          "client-key-data: this is not a PEM file in base64" },
        { SERVER, "exec: {apiVersion: v1}", "command" },
    };
    AUTO(arena) arena = arena_new();
    struct kube_config config;
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(err) err = parse(arena, written(arena, cases[i][0], cases[i][1]), NULL, &config);
        cr_assert(err_is(err, ERR_INVALID), "%zu", i);
        cr_assert(strstr(err->message, cases[i][2]) && !strstr(err->message, "SECRET"), "%s", err->message);
    }
    CHECK_ERR(parse(arena, "clusters: []", NULL, &config), ERR_INVALID, "no `current-context`");
}

Test(kube_config, a_token_file_is_read_again_for_each_call)
{
    AUTO(arena) arena = arena_new();
    const struct kube_config config = { .token_file = test_file(arena, "token", "first\r\n", 7) };
    struct kube_token token = { 0 };
    CHECK_OK(kube_token_refresh(&config, &token));
    CHECK_TEXT(token.text.data, "first");
    test_file(arena, "token", "second", 6);
    CHECK_OK(kube_token_refresh(&config, &token));
    CHECK_TEXT(token.text.data, "second");
    test_file(arena, "token", "a\nHeader: b", 11);
    CHECK_ERR(kube_token_refresh(&config, &token), ERR_UNAUTHORIZED, "a character that no token has");
    buf_release(&token.text);
}

Test(kube_config, a_plug_in_is_run_again_only_when_its_token_is_to_expire)
{
    static const char script[] =
        "#!/bin/sh\necho >> \"$0.runs\"\ncase $KUBERNETES_EXEC_INFO in *'\"interactive\":false'*) ;; *) exit 1; esac\n"
        "printf '{\"status\": {\"token\": \"%s\", \"expirationTimestamp\": \"%s-01-01T00:00:00Z\"}}' "
        "\"$WHO$FFDL_SECRET_KEY$PGPASSWORD-$(wc -l < \"$0.runs\")\" \"$1\"\n";
    AUTO(arena) arena = arena_new();
    struct kube_config config;
    struct kube_token token = { 0 };
    cr_assert(chmod(test_file(arena, "login", script, strlen(script)), 0700) == 0);
    cr_assert(setenv("FFDL_SECRET_KEY", "hidden", 1) == 0 && setenv("WHO", "outer", 1) == 0);
    cr_assert(setenv("PGPASSWORD", "hidden", 1) == 0);
    CHECK_OK(parse(
        arena,
        written(arena, SERVER, "exec: {apiVersion: v1, command: ./login, args: [2001], env: [{name: WHO, value: me}]}"),
        NULL, &config));
    CHECK_OK(kube_token_refresh(&config, &token));
    config.plugin.argv[1] = "2999";
    for (int i = 0; i < 2; i++)
        CHECK_OK(kube_token_refresh(&config, &token));
    CHECK_TEXT(token.text.data, "me-2");
    config.plugin.argv[0] = "/bin/false";
    token.expiry = 0;
    CHECK_ERR(kube_token_refresh(&config, &token), ERR_UNAUTHORIZED, "the credential plug-in /bin/false");
    buf_release(&token.text);
}
