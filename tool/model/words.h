/* SPDX-License-Identifier: GPL-2.0 */
/* The report's phrases for objects, causes and holders. They are escaped when a line is laid out. */
#ifndef MODEL_WORDS_H
#define MODEL_WORDS_H

#include "model/sums.h"

/* Follows "X of it" or "Some of it". */
#define UNPROVEN_WORDS \
	"is in sums of an earlier release, which did not prove their waits alike: the place, object and cause may be wrong."

/* "/data/log (vda)". A very long name loses its middle. */
void add_object(struct buffer *out, const char *object, const char *device);
/* "fsync /data/log (vda)", or the cause alone if @object is NULL. */
void add_cause_and_object(struct buffer *out, const char *cause, const char *object,
			  const char *device);
/* What follows "waited 2 s": "for fsync of /data/log (vda)". @object may be NULL. */
void add_reason(struct buffer *out, const char *cause, const char *object, const char *device);

/*
 * Adds "; held by app 7/9" and "; its cgroup hit its memory.max of 64 MB", where they apply to
 * @sum. That is a row of @sums, which has some of the keys of @details.
 */
void add_holder_and_limit(struct buffer *out, const struct sums *details, const struct sums *sums,
			  const struct sum *sum);

#endif
