/* The limits beyond which a prediction is answered with a 503. */
#include "support/support.h"

#include "api/switchboard.h"

Test(switchboard, a_deployment_an_owner_and_everyone_each_have_a_limit_and_a_refusal_takes_nothing)
{
    AUTO(switchboard) board = switchboard_new();
    const char *const owners[] = { "a", "b", "c", "d" };
    for (int deployment = 0; deployment < 8; deployment++) {
        const char *owner = owners[deployment / 2];
        cr_assert(!switchboard_take(board, owner, deployment, 128 * MIB + 1));
        cr_assert(switchboard_take(board, owner, deployment, 128 * MIB - 1));
        cr_assert(switchboard_take(board, owner, deployment, 1));
        cr_assert(!switchboard_take(board, owner, deployment, 1));
        if (deployment % 2 == 1)
            cr_assert(!switchboard_take(board, owner, 100, 1), "a third deployment of %s's", owner);
    }
    cr_assert(!switchboard_take(board, "e", 8, 1));

    switchboard_give_back(board, "a", 0, MIB);
    cr_assert(!switchboard_take(board, "e", 8, MIB + 1));
    cr_assert(switchboard_take(board, "a", 0, MIB));
}
