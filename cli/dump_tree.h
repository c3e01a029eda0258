/* Prints a syntax tree for --dump=ast: one node on a line, indented under its parent. */
#ifndef TVM_CLI_DUMP_TREE_H
#define TVM_CLI_DUMP_TREE_H

#include <stdio.h>

/* An OutputWriter, whose context is the Function of a main chunk. */
void dump_tree(FILE *out, const void *main);

#endif
