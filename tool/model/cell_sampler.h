/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples light cells as they come, at the rate at which the older ones were thinned. Without that, a long
 * profile would fill its cells and thin all of them again every few seconds.
 */
#ifndef MODEL_CELL_SAMPLER_H
#define MODEL_CELL_SAMPLER_H

#include "model/time_sums.h"

/* Takes the rate of each cause from the cells that there are now. */
void cell_sampler_start(struct time_sums *time_sums, bool by_program);
/* Returns false if the caller should add the cell itself. */
bool cell_sampler_take(struct time_sums *time_sums, const struct cell *cell);
/* Adds the cells that it has held back. */
void cell_sampler_flush(struct time_sums *time_sums);

#endif
