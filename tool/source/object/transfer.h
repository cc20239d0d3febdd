/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the two files of sendfile(), splice(), tee() or copy_file_range() a wait was for. */
#ifndef SOURCE_OBJECT_TRANSFER_H
#define SOURCE_OBJECT_TRANSFER_H

#include "model/record.h"
#include "model/stack.h"

/* @pair is the source and the destination. Returns NULL if the wait's kernel stack does not tell. */
const struct descriptor *transfer_side(const struct descriptor *pair, const struct stack *kernel);

#endif
