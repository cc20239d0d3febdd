/* SPDX-License-Identifier: GPL-2.0 */
/* Says whose time a wait on a connection is, and where to look next. Each sentence has a space before it. */
#ifndef MODEL_NETWORK_WORDS_H
#define MODEL_NETWORK_WORDS_H

#include "model/chain.h"

/* @explanation may be NULL. */
void add_network_verdict(struct buffer *out, const struct explanation *explanation,
			 const struct event *wait, enum network_part part);
/* The same for the root of @chain, which may be NULL. */
void add_network(struct buffer *out, const struct explanation *explanation,
		 const struct chain *chain);

#endif
