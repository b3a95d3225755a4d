/* Keeping each deployment's replicas as deployment/rollout.h wants them. */
#pragma once

#include "scheduler/reconcile.h"

MUST_USE struct err *deployments_tend(struct db *db);
