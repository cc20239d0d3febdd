/* SPDX-License-Identifier: GPL-2.0 */
/* The files that --interval makes of one -o, and which of them --keep deletes. */
#ifndef OUTPUT_SERIES_H
#define OUTPUT_SERIES_H

#include "util/util.h"

struct series {
	char *folder; /* ends in "/" */
	char *stem;
	char *extension;
};

/* @extension is that of the format, or NULL. */
void series_init(struct series *series, const char *path, const char *extension);
void series_deinit(struct series *series);

/* FOLDER/STEM-20260301T140307.250Z.EXTENSION, to free. */
char *series_name(const struct series *series, uint64_t realtime_ns);

/* Deletes their oldest files until the rest take @keep bytes, but never those of the newest time. */
void series_prune(const struct series *const *all, size_t count, uint64_t keep);

#endif
