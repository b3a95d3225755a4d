#pragma once

#include "support/support.h"

#include "manifest/manifest.h"

/* A manifest whose `sweep` has a metric and these members, in YAML's flow style. The lines of `more` replace or add to
 * its other fields. */
struct manifest given_manifest(struct findings *findings, const char *members, const char *more);
/* The same, which must have no error. */
struct manifest given_sweep(struct arena *arena, const char *members);
