/* tests/run expects this program to fail: it shows that a leak in any other would. */
#include "support/support.h"

Test(leak, a_test_that_passes_but_leaks)
{
    for (int i = 0; i < 10; i++) /* a register may still point at the last */
        cr_assert(arena_new());
}
