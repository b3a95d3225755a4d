#include "store/driver.h"

struct err *s3v2_open(const struct store *base, struct store **out)
{
    (void)base, (void)out;
    return err_new(ERR_INVALID, "this server was built without libs3, which signature v2 needs; use v4");
}
