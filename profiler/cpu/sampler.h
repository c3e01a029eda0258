/* The CPU sampler: a timer's signal interrupts each thread, wherever it is, about once for each
 * millisecond that it runs. The code that runs is what would run without it. A process makes one
 * sampler and keeps it, since signal handlers are the process's. */
#ifndef TVM_PROFILER_CPU_SAMPLER_H
#define TVM_PROFILER_CPU_SAMPLER_H

#include "profiler/cpu/call_tree.h"

enum { SAMPLER_PERIOD_NANOSECONDS = 1000 * 1000 };

typedef struct CpuSampler CpuSampler;

/* It takes no sample for the first `delay` milliseconds. */
CpuSampler *sampler_new(uint32_t delay);

/* Samples the calling thread, which runs that state, until it calls sampler_detach. Its stacks get
 * the static string `label` for a root, unless that is NULL. False with the cause in errno. */
bool sampler_attach(CpuSampler *sampler, const Vm *vm, const char *label);
void sampler_detach(void);

/* Takes over the map. Any thread may call it. */
void sampler_add_code(CpuSampler *sampler, CodeMap *map);

/* Ends the sampling of all threads. */
const CallTree *sampler_stop(CpuSampler *sampler);

#endif
