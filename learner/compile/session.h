/* Graphs compiled for one device, and the single block of its memory in which they run. Lasting values are shared by
 * name, so a graph that tests sees what a graph that trains has learnt; temporaries of all graphs share their bytes.
 *
 * Compile every graph, reserve once, and then write, run and read as often as needed: none of these allocates. */
#pragma once

#include "device/device.h"

struct session;
struct program;

/* Borrows `device`, which must outlive the session. */
struct session *session_new(struct device *device);
void session_free(struct session *session);
DEFINE_AUTO(session)

/* Fuses and plans `graph`, which must outlive the session. The program belongs to the session. */
MUST_USE struct err *session_compile(struct session *session, const struct graph *graph, struct program **program);
/* How much of the device's memory session_reserve() takes. */
size_t session_bytes(const struct session *session);
/* Takes the memory, and gives each lasting value its start, which if it is random depends only on `seed` and its
 * name. */
MUST_USE struct err *session_reserve(struct session *session, uint64_t seed);

/* Copy between the host and a lasting value of the program's graph. */
MUST_USE struct err *program_write(const struct program *program, const struct value *value, const void *from);
MUST_USE struct err *program_write_part(const struct program *program, const struct value *value, size_t offset,
                                        const void *from, size_t bytes);
MUST_USE struct err *program_read(const struct program *program, const struct value *value, void *to);
/* Of a lasting value, in the device's memory. */
void *program_address(const struct program *program, const struct value *value);
/* May return before the device has finished; the next read waits. */
MUST_USE struct err *program_run(const struct program *program);

/* A program may also be run in parts, in their order and each time in the same ones. */
size_t program_calls(const struct program *program);
/* How many calls there are up to the last that writes `value`, that one included. */
size_t program_calls_until(const struct program *program, const struct value *value);
MUST_USE struct err *program_run_part(const struct program *program, size_t first_call, size_t end_call);
