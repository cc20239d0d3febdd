/* SPDX-License-Identifier: GPL-2.0 */
/* Says in sentences who or what makes the disk, the CPU or memory slow at the root of a chain. */
#ifndef MODEL_CONTENTION_WORDS_H
#define MODEL_CONTENTION_WORDS_H

#include "model/chain.h"
#include "model/contention.h"

/* That of the chain's root, or else of the kernel thread that serves it. NULL for none, or for no @chain. */
const struct contention *chain_contention(const struct chain *chain);

/* Adds whole sentences, each after a space, with the usual remedy. Adds nothing if nothing stands out. */
void add_contention(struct buffer *out, const struct chain *chain);

#endif
