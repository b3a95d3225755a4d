#include "device/device.h"

#include <string.h>

const struct operands *call_stage(const struct call *call, const char *name)
{
    for (int i = 0; i < call->n_stages; i++)
        if (strcmp(call->nodes[i]->op->name, name) == 0)
            return &call->stages[i];
    return NULL;
}
