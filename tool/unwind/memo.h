/* SPDX-License-Identifier: GPL-2.0 */
/* Remembers unwinds, so that a stack seen before costs one comparison for each frame. */
#ifndef UNWIND_MEMO_H
#define UNWIND_MEMO_H

#include "unwind/snapshot.h"
#include "util/map.h"

struct memo {
	struct map nodes;
};

/* What memo_add() was given for a snapshot that must unwind alike, or NULL. */
void *memo_find(struct memo *memo, const struct snapshot *snapshot);
/* After @snapshot has been unwound. It @may_move if tables led to its end, and no code lay in it. */
void memo_add(struct memo *memo, const struct snapshot *snapshot, bool may_move, void *result);
void memo_clear(struct memo *memo);

#endif
