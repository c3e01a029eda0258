/* What a run does for --cpu-profile. */
#ifndef TVM_CLI_RUN_CPU_H
#define TVM_CLI_RUN_CPU_H

#include "profiler/cpu/sampler.h"
#include "profiler/recorder.h"

/* Samples the calling thread, which has that number, unless `sampler` is NULL. If it cannot, it
 * says why. */
void run_cpu_attach(CpuSampler *sampler, const Vm *vm, uint32_t thread);

/* Stops the sampler and writes its profile: to stderr if `path` is NULL. False after saying why
 * that failed. */
bool run_cpu_write(CpuSampler *sampler, const Recorder *recorder, const Vm *vm, const char *path);

#endif
