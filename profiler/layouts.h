/* Shapes and classes, spelled out for profile files.
 *
 * A LayoutName is a hash, and may be one of keys that a program computed or read. So a file never
 * holds one. It holds a description, a JSON object from which any release can work out its own
 * name for the layout; and only of layouts whose keys are all constants in the source. */
#ifndef TVM_PROFILER_LAYOUTS_H
#define TVM_PROFILER_LAYOUTS_H

#include "vm/bytecode/feedback.h"

#include <jansson.h>

/* What stands in an Observation for a layout without a description. No state has these names. */
enum { UNNAMED_SHAPE = KIND_TABLE + 1, UNNAMED_CLASS = 1 };

/* `constants` has the source's strings for keys. Both return a new description, or NULL. */
json_t *layout_describe_shape(const Vm *vm, LayoutName name, const json_t *constants);
json_t *layout_describe_class(const Vm *vm, LayoutName name, const json_t *constants);

/* Shapes and classes may have the same names, so a layout goes by its half of a receiver's
 * Observation. Zero if this release does not understand the description. */
Observation layout_key(json_t *description);

/* A table of layouts is a JSON object. This takes over the reference to `description`. */
void layouts_add(json_t *layouts, Observation key, json_t *description);
json_t *layouts_find(const json_t *layouts, Observation key);

#endif
