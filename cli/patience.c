#include "cli/patience.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/output.h"

static const double RETRY_SECONDS = 300, BRIEF_RETRY_SECONDS = 20, FIRST_PAUSE = 0.1, LONGEST_PAUSE = 5;

void patience_renew(struct patience *patience)
{
    patience->reached = true;
    patience->pause = 0;
}

bool patience_pause(const struct patience *patience, double seconds)
{
    double left = patience->deadline ? patience->deadline - clock_seconds() : seconds;
    if (left > 0)
        clock_sleep(MIN(seconds, left));
    return left > 0;
}

struct err *patience_bear(struct patience *patience, struct err *err)
{
    if (!err_is(err, ERR_UNAVAILABLE) || !patience->reached)
        return err;
    const char *setting = getenv("FFDL_RETRY_SECONDS");
    double limit = patience->brief ? BRIEF_RETRY_SECONDS : RETRY_SECONDS;
    if (!text_empty(setting) && !text_to_double(setting, &limit))
        return err_wrap(err, "FFDL_RETRY_SECONDS must be a number of seconds, so this was not tried again");
    bool fresh = patience->pause == 0;
    if (fresh)
        patience->since = clock_seconds();
    double left = patience->since + limit - clock_seconds();
    if (left <= 0)
        return err_wrap(err, "gave up after %g s (FFDL_RETRY_SECONDS)", limit);
    if (fresh)
        output_warning("%s; trying again for up to %g s", err->message, limit);
    patience->pause = fresh ? FIRST_PAUSE : MIN(2 * patience->pause, LONGEST_PAUSE);
    return patience_pause(patience, MIN(patience->pause, left)) ? err_ignore(ERR_UNAVAILABLE, err) : err;
}

struct err *patience_get(struct patience *patience, struct client *client, const char *path, json_t **answer)
{
    for (struct err *err; (err = client_get(client, path, answer));)
        TRY(patience_bear(patience, err));
    patience_renew(patience);
    return NULL;
}
