#pragma once

#include <pthread.h>

/* Starts a thread that receives no signals. Like running out of memory, a failure aborts. */
pthread_t thread_start(void *(*run)(void *), void *argument);
