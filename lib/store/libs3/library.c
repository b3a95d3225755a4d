/* libs3 follows redirects, connects wherever a name leads, cannot be cancelled, and keeps its handle of libcurl to
 * itself. So the program defines curl_easy_perform, which the dynamic linker prefers to libcurl's, and takes each of
 * libs3's transfers over at the moment that it would begin. Every other caller is passed straight on. */
#include "store/libs3/library.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY "libs3.so.2"

static struct libs3 functions;
static const char *problem;
static __typeof__(curl_easy_perform) *real_perform;

static _Thread_local struct {
    bool (*perform)(void *context, void *curl);
    void *context;
} diversion;

void libs3_divert(bool (*perform)(void *context, void *curl), void *context)
{
    diversion.perform = perform;
    diversion.context = context;
}

static void find_real_perform(void)
{
    real_perform = memory_check(dlsym(RTLD_NEXT, "curl_easy_perform"));
}

CURLcode curl_easy_perform(CURL *curl)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_real_perform);
    bool (*perform)(void *, void *) = TAKE(diversion.perform);
    if (!perform)
        return real_perform(curl);
    return perform(diversion.context, curl) ? CURLE_OK : CURLE_ABORTED_BY_CALLBACK;
}

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool whole = library;
#define X(name) whole = whole && (functions.name = dlsym(library, #name));
    LIBS3_FUNCTIONS(X)
#undef X
    if (!whole)
        problem = "is not installed (in Debian: libs3-2)";
    else if (dlsym(RTLD_DEFAULT, "curl_easy_perform") != (void *)curl_easy_perform)
        problem = "would connect unguarded, as this program was linked wrongly";
    else if (functions.S3_initialize("ffdl/" FFDL_VERSION, S3_INIT_ALL, NULL) != S3StatusOK)
        problem = "does not start";
}

struct err *libs3_open(const struct libs3 **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *out = &functions;
    return problem ? err_new(ERR_INVALID, "signature v2 needs " LIBRARY ", which %s", problem) : NULL;
}
