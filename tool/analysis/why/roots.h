/* SPDX-License-Identifier: GPL-2.0 */
/* Groups chains by their root cause. */
#ifndef ANALYSIS_WHY_ROOTS_H
#define ANALYSIS_WHY_ROOTS_H

#include "model/chain.h"

/* Fills explanation->roots, once all chains have their weights. */
void roots_find(struct explanation *explanation);

/* Whether @link is a part of the waits that @context describes. */
typedef bool link_filter(const struct link *link, const void *context);
/* The heaviest root of the chains whose first link passes @filter. Zero if there is none. */
struct chain_group roots_heaviest(const struct explanation *explanation, link_filter *filter,
				  const void *context);

#endif
