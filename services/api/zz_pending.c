#include "api/call.h"

static struct err *pending(struct http_request *request)
{
    return err_new(ERR_NOT_FOUND, "%s is not built", request->path);
}

http_step api_loglines __attribute__((weak, alias("pending")));
http_step api_metrics __attribute__((weak, alias("pending")));
http_step api_emetrics __attribute__((weak, alias("pending")));
http_step api_files __attribute__((weak, alias("pending")));
http_step api_file __attribute__((weak, alias("pending")));
http_step api_provenance __attribute__((weak, alias("pending")));
http_step api_hooks __attribute__((weak, alias("pending")));
http_step api_hook_set __attribute__((weak, alias("pending")));
http_step api_hook_delete __attribute__((weak, alias("pending")));
http_step api_buckets __attribute__((weak, alias("pending")));
http_step api_objects __attribute__((weak, alias("pending")));
http_step api_object __attribute__((weak, alias("pending")));
http_step api_object_put __attribute__((weak, alias("pending")));
http_step api_frameworks __attribute__((weak, alias("pending")));
http_step api_version __attribute__((weak, alias("pending")));
http_step api_openapi __attribute__((weak, alias("pending")));
http_step api_docs __attribute__((weak, alias("pending")));
http_step api_manifest_schema __attribute__((weak, alias("pending")));
http_step api_runner_metrics __attribute__((weak, alias("pending")));
http_step api_runner_provenance __attribute__((weak, alias("pending")));
http_step api_runner_metrics_file __attribute__((weak, alias("pending")));
