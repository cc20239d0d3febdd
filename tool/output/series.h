/* SPDX-License-Identifier: GPL-2.0 */
/* The files that --interval makes of one -o, and which of them --keep deletes. */
#ifndef OUTPUT_SERIES_H
#define OUTPUT_SERIES_H

#include "util/map.h"

struct series {
	char *folder; /* ends in "/" */
	char *stem;
	char *extension;
	bool is_pruned; /* the owner sets it; else the rest is not kept */
	struct map written; /* by their stamps: the files of this run that the folder still had */
	uint64_t nr_written;
	/* Of the first series: the most bytes that the disk has had for all files since it became tight. */
	uint64_t best_room;
};

/* @extension is that of the format, or NULL. */
void series_init(struct series *series, const char *path, const char *extension);
void series_deinit(struct series *series);

/* FOLDER/STEM-20260301T140307.250Z.EXTENSION, to free. It is the next of the series, and a new name. */
char *series_name(struct series *series, uint64_t realtime_ns);

/* Calls @each for the finished files that have no reduced copy, the oldest first. */
void series_find_unreduced(struct series *series, void (*each)(const char *path, void *context),
			   void *context);

/*
 * Deletes their oldest files until the rest take @keep bytes and the disk has room for more, but never
 * those of the newest interval. Reduced copies outlast their files, in up to half of that room. If
 * another program has filled the disk, only a tenth gives way to it.
 */
void series_prune(struct series *const *all, size_t count, uint64_t keep);

#endif
