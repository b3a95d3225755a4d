/* Prints the most GFLOP/s that THREADS threads reach with nothing but multiply-adds. Compile it with -march=native. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined __AVX512F__
enum { LANES = 16, CHAINS = 24 };
#elif defined __AVX__
enum { LANES = 8, CHAINS = 12 };
#elif defined __aarch64__
enum { LANES = 4, CHAINS = 24 };
#else
enum { LANES = 4, CHAINS = 12 };
#endif
enum { THREADS_MAX = 256, ROUNDS = 12, TURNS = 4 * 1000 * 1000 };

typedef float vec __attribute__((vector_size(LANES * 4)));

/* Volatile, so that the compiler can neither work out the sums nor drop them. */
static volatile float unknown = 0.5f;

/* The chains are enough to hide the latency of each multiply-add, and few enough to stay in registers. */
static void *multiply_add(void *unused)
{
    vec sums[CHAINS], factor = (vec){ 0 } + unknown, term = (vec){ 0 } + unknown;
    for (int i = 0; i < CHAINS; i++)
        sums[i] = term + (float)i;
    for (int turn = 0; turn < TURNS; turn++)
#pragma GCC unroll 32
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + term;
    volatile vec kept __attribute__((unused));
    for (int i = 0; i < CHAINS; i++)
        kept = sums[i];
    return unused;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    int count = argc == 2 ? atoi(argv[1]) : 0;
    if (count < 1 || count > THREADS_MAX) {
        fprintf(stderr, "Usage: fma_peak THREADS, from 1 to %d\n", THREADS_MAX);
        return 2;
    }
    double peak = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[THREADS_MAX];
        double began = now();
        for (int i = 1; i < count; i++)
            if (pthread_create(&threads[i], NULL, multiply_add, NULL) != 0)
                return 1;
        multiply_add(NULL);
        for (int i = 1; i < count; i++)
            pthread_join(threads[i], NULL);
        double rate = 2e-9 * LANES * CHAINS * TURNS * count / (now() - began);
        peak = rate > peak ? rate : peak;
    }
    printf("%.1f\n", peak);
    return 0;
}
