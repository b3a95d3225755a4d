#include "transfer/mount.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/aide.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "process/process.h"
#include "transfer/relay.h"

enum { START_SECONDS = 60, END_SECONDS = 5 };
static const double LOOK_SECONDS = 0.02;

struct mount {
    struct arena *arena; /* holds it */
    struct relay *relay;
    struct process s3fs;
    int complaints, certificate;
};

/* s3fs mounts first and then asks the store, and until it has its answer a look at the folder does not return. So a
 * thread of its own looks. */
struct lookout {
    const char *place;
    dev_t below;
    atomic_bool mounted;
    struct aide aide;
};

/* A path to a descriptor of ours for another process, with nothing in it that an option would need to escape. */
static const char *path_to(struct arena *arena, int fd)
{
    return arena_printf(arena, "/proc/%d/fd/%d", getpid(), fd);
}

static struct err *start_relay(struct mount *mount, const struct mount_order *order, const struct store_site *site)
{
    const char *host = site->host, *port = text_equal(site->scheme, "https") ? "443" : "80";
    const char *colon = strrchr(host, ':');
    if (colon && !strchr(colon, ']')) {
        port = colon + 1;
        host = arena_copy(mount->arena, host, colon - host);
    }
    if (*host == '[')
        host = arena_copy(mount->arena, host + 1, strlen(host) - 2);
    if (site->bucket_in_host)
        host = arena_printf(mount->arena, "%s.%s", order->container.bucket, host);
    return relay_start(host, port, order->config->guard, &mount->relay);
}

/* Nothing of our own but PATH: s3fs must find neither the operator's keys nor a way round the relay. */
static const char **environment(struct mount *mount, const struct store_config *config)
{
    const char *const variables[][2] = {
        { "PATH", getenv("PATH") },
        { "HOME", "/nonexistent" },
        { "all_proxy", relay_url(mount->relay) },
        { "AWSACCESSKEYID", config->access_key },
        { "AWSSECRETACCESSKEY", config->secret_key },
        { "AWSSESSIONTOKEN", config->session_token },
        { "CURL_CA_BUNDLE", config->ca_certificate ? path_to(mount->arena, mount->certificate) : config->ca_file },
    };
    const char **env = ARENA_NEW(mount->arena, const char *, COUNT(variables) + 1), **next = env;
    for (size_t i = 0; i < COUNT(variables); i++)
        if (variables[i][1])
            *next++ = arena_printf(mount->arena, "%s=%s", variables[i][0], variables[i][1]);
    return env;
}

/* With auto_unmount, a helper clears the mount away even if s3fs is killed. Under root, the job is another user. */
static const char *options(struct arena *arena, const struct mount_order *order, const struct store_site *site)
{
    return arena_printf(arena,
                        "ro,nosuid,nodev,auto_unmount,complement_stat,umask=0222,mp_umask=0222,uid=%u,gid=%u,"
                        "url=%s://%s,endpoint=%s,%s,tmpdir=%s,ensure_diskfree=%ld%s%s",
                        geteuid(), getegid(), site->scheme, site->host, site->region,
                        order->config->protocol == STORE_SPEAKS_S3_V2 ? "sigv2" : "sigv4",
                        path_to(arena, order->scratch), (long)(order->spare_bytes / MIB),
                        site->bucket_in_host ? "" : ",use_path_request_style", geteuid() == 0 ? ",allow_other" : "");
}

static struct err *start_s3fs(struct mount *mount, const struct mount_order *order, const char *place)
{
    struct arena *arena = mount->arena;
    const struct bucket_path container = order->container;
    AUTO(store) store = NULL;
    struct store_site site;
    TRY(store_open(order->config, &store));
    TRY(store_probe(store, container.bucket, container.prefix, &(bool){ false }));
    TRY(store_locate(store, container.bucket, arena, &site));
    if (*container.bucket == '-' || strpbrk(arena_printf(arena, "%s %s", site.host, site.region), ",\\"))
        return err_new(ERR_INVALID, "s3fs would take the name of its bucket, host or region for an option");
    TRY(start_relay(mount, order, &site));
    const char *source = *container.prefix ? arena_printf(arena, "%s:/%.*s", container.bucket,
                                                          (int)strlen(container.prefix) - 1, container.prefix)
                                           : container.bucket;
    const char *const argv[] = { "s3fs", source, place, "-f", "-o", options(arena, order, &site), NULL };
    const struct process_spec spec = {
        .argv = argv, .env = environment(mount, order->config), .output = mount->complaints, .orphan_signal = SIGTERM
    };
    return err_wrap(process_start(&spec, &mount->s3fs), "it takes the program s3fs");
}

/* The last words are the ones that tell. */
static struct err *complain(const struct mount *mount)
{
    char text[512] = "";
    off_t from = MAX(lseek(mount->complaints, 0, SEEK_END) - (off_t)sizeof text + 1, 0);
    bool any = pread(mount->complaints, text, sizeof text - 1, from) > 0;
    return err_new(ERR_INTERNAL, "s3fs failed%s%s", any ? ": " : "", text_trim(mount->arena, text));
}

static void end_s3fs(struct mount *mount)
{
    if (mount->s3fs.fd < 0)
        return;
    process_signal(&mount->s3fs, SIGTERM);
    if (!process_wait(&mount->s3fs, END_SECONDS))
        process_signal(&mount->s3fs, SIGKILL);
    process_wait(&mount->s3fs, END_SECONDS);
    process_release(&mount->s3fs);
}

static void *look(void *argument)
{
    struct lookout *lookout = argument;
    for (struct stat above; stat(lookout->place, &above) != 0 || above.st_dev == lookout->below;)
        if (!aide_rest(&lookout->aide, LOOK_SECONDS))
            return NULL;
    lookout->mounted = true;
    return NULL;
}

static struct err *await_lookout(const struct mount *mount, const struct lookout *lookout, const atomic_bool *cancel)
{
    double deadline = clock_seconds() + START_SECONDS;
    while (!lookout->mounted) {
        if (cancel && *cancel)
            return err_new(ERR_CANCELLED, "told to stop");
        if (process_wait(&mount->s3fs, LOOK_SECONDS))
            return complain(mount);
        if (clock_seconds() > deadline)
            return err_wrap(complain(mount), "it was not mounted in %d s (does the store answer?)", START_SECONDS);
    }
    return NULL;
}

static struct err *await_mount(struct mount *mount, const struct mount_order *order, const char *place, dev_t below)
{
    struct lookout lookout = { .place = place, .below = below };
    aide_start(&lookout.aide, look, &lookout);
    struct err *err = await_lookout(mount, &lookout, order->config->cancel);
    if (err)
        end_s3fs(mount); /* which ends a look that is waiting for it */
    aide_end(&lookout.aide);
    return err;
}

struct err *mount_start(const struct mount_order *order, struct mount **out)
{
    if (access("/dev/fuse", R_OK | W_OK) != 0)
        return err_errno("the platform may not use FUSE: /dev/fuse");
    struct arena *arena = arena_new();
    AUTO(mount) mount = ARENA_NEW(arena, struct mount, 1);
    *mount = (struct mount){ .arena = arena,
                             .s3fs.fd = -1,
                             .complaints = memfd_create("complaints", MFD_CLOEXEC),
                             .certificate = memfd_create("certificate", MFD_CLOEXEC) };
    AUTO_FREE char *place = realpath(path_to(arena, order->folder), NULL);
    struct stat below;
    if (!place || fstat(order->folder, &below) != 0 || mount->complaints < 0 || mount->certificate < 0)
        return err_errno("cannot prepare for s3fs");
    const char *certificate = order->config->ca_certificate ?: "";
    TRY(file_write_all(mount->certificate, certificate, strlen(certificate)));
    TRY(start_s3fs(mount, order, place));
    TRY(await_mount(mount, order, place, below.st_dev));
    *out = TAKE(mount);
    return NULL;
}

void mount_free(struct mount *mount)
{
    end_s3fs(mount);
    relay_cleanup(&mount->relay);
    fd_cleanup(&mount->complaints);
    fd_cleanup(&mount->certificate);
    arena_free(mount->arena);
}
