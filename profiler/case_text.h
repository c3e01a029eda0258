/* What a stored case means, in a few words for people. */
#ifndef TVM_PROFILER_CASE_TEXT_H
#define TVM_PROFILER_CASE_TEXT_H

#include "profiler/profile_file.h"

/* Such as "float, integer", "{x, y} with a metatable" or "math.floor". For the caller to free. */
char *case_text(const ProfileFile *file, SiteKind kind, Observation key);

#endif
