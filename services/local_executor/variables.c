/* What a learner's environment holds before the runner adds the job's own variables. */
#include "local_executor/bundle.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

static const char *const *defaults(struct arena *arena, const struct bundle *bundle)
{
    static const char *const fixed[] = { SHIM_DEFAULTS };
    const char *prefix = bundle->framework->prefix, **list = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT(fixed); i++)
        *ARENA_PUSH(arena, list, count) = fixed[i];
    *ARENA_PUSH(arena, list, count) =
        arena_printf(arena, "PATH=%s%s" BUNDLE_BIN ":" SYSTEM_PATH, prefix ? prefix : "", prefix ? "/bin:" : "");
    *ARENA_PUSH(arena, list, count) = arena_printf(arena, SHIM_THREADS "=%ld", shim_threads(bundle->size.millicpus));
    *ARENA_PUSH(arena, list, count) = NULL;
    return list;
}

static const char *const *overrides(struct arena *arena, const struct bundle *bundle)
{
    const char **list = NULL;
    size_t count = 0;
    *ARENA_PUSH(arena, list, count) = "HOME=" BUNDLE_HOME; /* an image's own could not be written to */
    *ARENA_PUSH(arena, list, count) = "USER=learner";
    for (size_t i = 0; i < bundle->framework->n_env; i++)
        *ARENA_PUSH(arena, list, count) = bundle->framework->env[i];
    for (size_t i = 0; i < bundle->grant.n_env; i++)
        *ARENA_PUSH(arena, list, count) = bundle->grant.env[i];
    *ARENA_PUSH(arena, list, count) = NULL;
    return list;
}

struct environment bundle_variables(struct arena *arena, const struct bundle *bundle)
{
    /* The driver's folders come last, so that a framework can bring a newer libcuda. */
    static const char *const driver[] = { "PATH=" GRANT_PROGRAMS, "LD_LIBRARY_PATH=" GRANT_LIBRARIES, NULL };
    static const char *const none[] = { NULL };
    return (struct environment){ defaults(arena, bundle), overrides(arena, bundle),
                                 bundle->size.gpus > 0 ? driver : none };
}
