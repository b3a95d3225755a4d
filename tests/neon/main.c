#include <stdio.h>

int tests_passed; /* see criterion/criterion.h */

int main(void)
{
    printf("%d tests passed\n", tests_passed);
    return tests_passed == 0;
}
