/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the reduced copy of a recording. */
#ifndef OUTPUT_REDUCE_H
#define OUTPUT_REDUCE_H

#include "util/list.h"

/* Adds it to @out, not compressed. A damaged file fails, but may give a copy of what could be read. */
int reduce_in_memory(const char *path, struct buffer *out);
/* Writes FILE.reduced beside each FILE that is whole. A copy has that name only once it is on the disk. */
int reduce_files(const struct strings *paths);

#endif
