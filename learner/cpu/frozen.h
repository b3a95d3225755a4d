/* What kernels do differently once cpu_freeze() has said that the weights will not change. */
#pragma once

#include "cpu/kernels.h"

enum packing { PACKED_DENSE, PACKED_DIRECT, PACKED_WINOGRAD };

/* The packed copies. */
struct frozen *frozen_new(void);
void frozen_free(struct frozen *frozen);
DEFINE_AUTO(frozen)

/* Whether that holds for the weight of the call's first op. */
static inline bool cpu_is_frozen(const struct cpu *cpu, const struct call *call)
{
    enum value_role role = cpu->frozen ? call->nodes[0]->in[1]->role : VALUE_TEMPORARY;
    return role == VALUE_PARAMETER || role == VALUE_STATE;
}

/* Gives whether the weight must now be packed, into `floats` floats at *packed. If it is frozen, that is moved to
 * memory that lasts, and only the first answer is yes. */
bool cpu_must_pack(const struct cpu *cpu, const struct call *call, enum packing packing, int64_t floats,
                   float **packed);

/* A dense layer with a frozen weight. Gives false, and does nothing, if it has so many rows that packing is no matter.
 */
bool cpu_dense_frozen(const struct cpu *cpu, const struct call *call);
