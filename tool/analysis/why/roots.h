/* SPDX-License-Identifier: GPL-2.0 */
/* Groups chains by their root cause. */
#ifndef ANALYSIS_WHY_ROOTS_H
#define ANALYSIS_WHY_ROOTS_H

#include "model/chain.h"

/* Fills explanation->roots, once all chains have their weights. */
void roots_find(struct explanation *explanation);

#endif
