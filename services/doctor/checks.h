/* The doctor's checks. Each adds at least one finding. */
#pragma once

#include "doctor/report.h"
#include "settings/settings.h"

struct patient {
    struct report *report;
    struct settings settings; /* the environment's part is filled in only for the checks of parts.c */
    const char *state_folder; /* which need not exist */
    bool local;               /* the database and the store are those of `up` */
    bool runs_jobs;
};

/* machine.c */
void check_programs(const struct patient *patient);
/* The process must have no other thread yet. */
void check_containers(const struct patient *patient);
void check_gpus(const struct patient *patient);
void check_disks(const struct patient *patient);
void check_leftovers(const struct patient *patient);

/* cluster.c: for settings with a `kubernetes`. */
void check_cluster(const struct patient *patient);

/* local.c: what `up` needs. Returns whether it is up, in which case this process has the parts' variables. */
bool check_local_platform(const struct patient *patient);

/* parts.c: the database, its schema, the secret key, the leader, and the store. */
void check_parts(const struct patient *patient);

/* tls.c */
void check_tls(const struct patient *patient);
