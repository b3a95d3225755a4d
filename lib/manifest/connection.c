/* A data store's `type` and `connection`, whose keys depend on that type. */
#include "manifest/reading.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define BUNDLED_HOST "s3.default.svc.cluster.local" /* FfDL's own store, which nearly all of its examples name */
enum { VALUE_MAX = 2048, TOKEN_MAX = 16 << 10, CERTIFICATE_MAX = 256 << 10 };

const char *const store_type_names[] = { "mount_cos", "s3_datastore", "swift_datastore", "mount_volume", NULL };

/* One line, less the line end that a secret read from a file brings along. NULL if that leaves nothing. */
static const char *read_line(const struct reading *reading, const struct yml *node, size_t bytes_max)
{
    char *line = arena_strdup(reading->arena, reading_filled_text(reading, node, bytes_max));
    for (size_t length = line ? strlen(line) : 0; length > 0 && strchr("\r\n", line[length - 1]);)
        line[--length] = '\0';
    if (text_empty(line))
        return NULL;
    if (text_equal(line, text_printable(reading->arena, line)))
        return line;
    findings_refuse(reading->findings, node, "holds a line break or a control character; remove it");
    return NULL;
}

static const char *read_optional(const struct reading *reading, const struct yml *block, const char *key)
{
    return read_line(reading, yml_get(block, key), VALUE_MAX);
}

static const char *read_required(const struct reading *reading, const struct yml *block, const char *key,
                                 const char *example)
{
    const struct yml *node = reading_require(reading, block, key, example);
    const char *line = read_line(reading, node, VALUE_MAX);
    if (node && !line && findings_sound(reading->findings, node))
        findings_refuse(reading->findings, node, "%.80s is empty; give it a value", node->text);
    return line;
}

/* Leaves `choice` as it is unless the node names one. Returns whether all is well. */
static bool read_choice(const struct reading *reading, const struct yml *node, const char *const *choices, int *choice)
{
    const char *text = read_line(reading, node, VALUE_MAX);
    if (!text)
        return findings_sound(reading->findings, node);
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0) {
            *choice = i;
            return true;
        }
    return findings_check(reading->findings, node, yml_choice(node, choices, choice)); /* quotes it as it was typed */
}

/* Returns false if the type is at fault, and so nothing can be said of the connection's other keys. */
static bool read_type(const struct reading *reading, const struct yml *store_node, struct data_store *store)
{
    static const char *const names[] = { "mount_cos",           "s3_datastore",
                                         "swift_datastore",     "softlayer_objectstore",
                                         "bluemix_objectstore", "mount_volume",
                                         "host_mount",          NULL };
    static const enum store_type types[] = { STORE_MOUNT_COS,       STORE_S3_DATASTORE,    STORE_SWIFT_DATASTORE,
                                             STORE_SWIFT_DATASTORE, STORE_SWIFT_DATASTORE, STORE_MOUNT_VOLUME,
                                             STORE_MOUNT_VOLUME };
    const struct yml *type = yml_get(store_node, "type");
    int index = 0;
    bool sound = !type || (reading_is(reading, type, YML_SCALAR) &&
                           findings_check(reading->findings, type, yml_choice(type, names, &index)));
    sound &= read_choice(reading, yml_get(yml_get(store_node, "connection"), "type"), names, &index);
    store->type = types[index];
    return sound;
}

/* Messages quote `typed`, which is `url` before any ${NAME} was filled in. */
static struct err *parse_endpoint(struct arena *arena, char *url, const char *typed, struct connection *out)
{
    if (strchr(url, '@'))
        return err_new(ERR_INVALID, "keys do not belong in the address; give them as user_name and password");
    for (char *c = url; isalpha((unsigned char)*c); c++)
        *c = (char)tolower(*c);
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
        return err_new(ERR_INVALID, "'%.80s' is not an address; start it with https:// or http://", typed);
    while (text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    const char *host = strchr(url, ':') + strspn(strchr(url, ':'), ":/");
    if (!*host || strpbrk(host, out->swift ? "?# " : "/?# "))
        return err_new(ERR_INVALID, out->swift ? "give only the host, port and path of where to log in"
                                               : "give only the host and port here, and the bucket as a `container`");
    out->endpoint = text_equal(arena_copy(arena, host, strcspn(host, ":/")), BUNDLED_HOST) ? NULL : url;
    return NULL;
}

static const char *read_certificate(const struct reading *reading, const struct yml *node)
{
    const char *text = reading_filled_text(reading, node, CERTIFICATE_MAX);
    if (text_empty(text))
        return NULL;
    if (strstr(text, "PRIVATE KEY-----"))
        findings_refuse(reading->findings, node, "holds a private key; give the authority's certificate alone");
    else if (!strstr(text, "-----BEGIN CERTIFICATE-----\n") && !strstr(text, "-----BEGIN CERTIFICATE-----\r\n"))
        findings_refuse(reading->findings, node,
                        "not a certificate; give the PEM text itself, with its line breaks, "
                        "after `ca_certificate: |` or as a ${NAME}");
    return text;
}

/* What S3 and Swift share. Returns false if it turns out to be the platform's store, which needs no more. */
static bool read_login(const struct reading *reading, const struct yml *block, struct connection *out)
{
    const struct yml *node = yml_get(block, "auth_url");
    const char *url =
        read_required(reading, block, "auth_url",
                      out->swift ? "https://keystone.example.com/v3" : "https://s3.us-east-1.amazonaws.com");
    bool sound = url && findings_check(reading->findings, node,
                                       parse_endpoint(reading->arena, text_trim(reading->arena, url), node->text, out));
    if (sound && !out->endpoint)
        return false;
    out->access_key = read_required(reading, block, "user_name", "${STORE_USER}");
    out->secret_key = read_required(reading, block, "password", "${STORE_PASSWORD}");
    out->region = read_optional(reading, block, "region");
    out->ca_certificate = read_certificate(reading, yml_get(block, "ca_certificate"));
    return true;
}

static void read_s3(const struct reading *reading, const struct yml *block, struct connection *out)
{
    static const char *const keys[] = { "type",           "auth_url",      "user_name",  "password",  "region",
                                        "ca_certificate", "session_token", "addressing", "signature", NULL };
    if (!reading_keys(reading, block, keys) || !read_login(reading, block, out))
        return;
    int addressing = ADDRESSING_AUTO, signature = 0;
    read_choice(reading, yml_get(block, "addressing"), WORDS("auto", "path", "virtual"), &addressing);
    read_choice(reading, yml_get(block, "signature"), WORDS("v4", "v2"), &signature);
    out->addressing = addressing;
    out->signature_v2 = signature == 1;
    out->session_token = read_line(reading, yml_get(block, "session_token"), TOKEN_MAX);
}

static void read_swift(const struct reading *reading, const struct yml *block, struct connection *out)
{
    static const char *const keys[] = { "type",           "auth_url",    "user_name",  "password", "region",
                                        "ca_certificate", "domain_name", "project_id", NULL };
    out->swift = true;
    out->swift = reading_keys(reading, block, keys) && read_login(reading, block, out);
    if (!out->swift)
        return;
    out->domain = read_optional(reading, block, "domain_name");
    out->project_id = read_optional(reading, block, "project_id");
}

static void read_volume(const struct reading *reading, const struct yml *block, struct connection *out)
{
    if (!reading_keys(reading, block, WORDS("type", "path", "name")))
        return;
    const char *path = read_required(reading, block, "path", "/srv/data"), *parts;
    const struct yml *node = yml_get(block, "path");
    if (path && *path != '/')
        findings_refuse(reading->findings, node, "'%.80s' is not an absolute path; start it with /", node->text);
    else if (path && !(parts = path_as_prefix(reading->arena, path)))
        findings_refuse(reading->findings, node, "'.' and '..' are not allowed here; write the path out in full");
    else if (path)
        out->path = arena_printf(reading->arena, "/%.*s", *parts ? (int)strlen(parts) - 1 : 0, parts);
}

void reading_connection(const struct reading *reading, const struct yml *store_node, struct data_store *store)
{
    const struct yml *block = yml_get(store_node, "connection");
    if (!read_type(reading, store_node, store))
        return;
    if (store->type == STORE_MOUNT_VOLUME)
        read_volume(reading, reading_require(reading, store_node, "connection", "{type: host_mount, path: /srv/data}"),
                    &store->connection);
    else if (store->type == STORE_SWIFT_DATASTORE)
        read_swift(reading, block, &store->connection);
    else
        read_s3(reading, block, &store->connection);
}
