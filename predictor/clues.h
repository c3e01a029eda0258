/* The idioms that take more than the shape of a test to spot: names, and what the rest of the
 * function or chunk does. branches.c adds them to each Branch. */
#ifndef TVM_PREDICTOR_CLUES_H
#define TVM_PREDICTOR_CLUES_H

#include "predictor/branches.h"

/* Bits of Clue. The branch has its test and operands. */
unsigned clues_in_operands(const Survey *survey, const Branch *branch);

/* Bits of Trait. The branch has its destinations too. */
unsigned clues_on_side(const Survey *survey, const Branch *branch, int side);

#endif
