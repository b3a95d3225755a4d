/* As much of Criterion as the kernels' tests use, for a static program on another processor. Each test runs before
 * main(), and the first failure ends the program. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

extern int tests_passed;

#define Test(suite, name) \
    static void suite##_##name(void); \
    __attribute__((constructor)) static void run_##suite##_##name(void) \
    { \
        suite##_##name(); \
        printf("passed: %s: %s\n", #suite, #name); \
        tests_passed++; \
    } \
    static void suite##_##name(void)

#define cr_assert_fail(...) \
    do { \
        fprintf(stderr, "%s:%d: failed", __FILE__, __LINE__); \
        fprintf(stderr, ": " __VA_ARGS__); \
        fputc('\n', stderr); \
        exit(EXIT_FAILURE); \
    } while (0)

#define cr_assert(condition, ...) \
    do { \
        if (!(condition)) \
            cr_assert_fail(__VA_ARGS__); \
    } while (0)
