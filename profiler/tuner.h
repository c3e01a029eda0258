/* --ratio=auto: chooses a state's sampling ratio from the entropy of what has been counted.
 *
 * A profile of H bits has about 2^H edges that matter. The ratio is proportional to the square root
 * of the events per such edge, so that a longer run gets both a better profile and a cheaper one.
 * When behaviour shifts, the events before the shift no longer count, and sampling is dense again.
 */
#ifndef TVM_PROFILER_TUNER_H
#define TVM_PROFILER_TUNER_H

#include "profiler/profile_file.h"

/* Call it after vm_set_sampling. `earlier` may be empty. `feeds_compiler` if functions will be
 * compiled from their first few hundred calls, which bounds the ratio. */
void tuner_attach(Vm *vm, const ProfileFile *earlier, bool feeds_compiler);

/* How often behaviour has shifted. */
uint32_t tuner_shifts(const Vm *vm);

/* Does nothing to a state without a tuner. */
void tuner_detach(Vm *vm);

#endif
