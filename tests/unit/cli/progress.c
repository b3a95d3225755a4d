#include "support/support.h"

#include "cli/progress.h"

Test(progress, the_bar_fits_the_terminal)
{
    char line[80];
    progress_format(line, 63, "Sending", 3 * MIB, 4 * MIB, 2);
    cr_assert_str_eq(line, "Sending [=======   ]  75%  3 MiB of 4 MiB  1.5 MiB/s");
    progress_format(line, 20, "Sending", 5 * MIB, 4 * MIB, 0);
    cr_assert_str_eq(line, "Sending 100%  5 MiB ");
    progress_format(line, 79, "Downloading", KIB, 0, 1);
    cr_assert_str_eq(line, "Downloading 1 KiB  1 KiB/s");
}
