#include "runner/site.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/text.h"
#include "launcher/protocol.h"
#include "shim/pod.h"
#include "tree/tree.h"

static struct err *open_folders(const char *work_folder, const char *way_to_root, struct site *site)
{
    site->work = open(work_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (site->work < 0)
        return err_errno("cannot open %s", work_folder);
    AUTO_FD parent = openat(site->work, way_to_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return err_errno("cannot open %s/%s", work_folder, way_to_root);
    return tree_open_folder(parent, WORK_ROOT, &site->root);
}

struct err *site_open_on_machine(const char *work_folder, const char *const *launcher, struct site *site)
{
    *site = (struct site){ .root = -1, .launcher = launcher, .namespace = "default", .shares_root = true };
    return open_folders(work_folder, WORK_SHARED, site);
}

struct err *site_open_in_pod(struct site *site)
{
    *site = (struct site){ .root = -1,
                           .namespace = getenv(POD_NAMESPACE) ?: "default",
                           .shares_root = text_equal(getenv(POD_SHARES_JOB), "1") };
    return open_folders(POD_WORK, ".", site);
}
