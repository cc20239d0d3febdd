/* SPDX-License-Identifier: GPL-2.0 */
/* The value of --from or --to. */
#ifndef FILTER_MOMENT_H
#define FILTER_MOMENT_H

#include "profile.h"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_OFFSET,
	MOMENT_TIME_OF_DAY,
	MOMENT_DATE,
};

struct moment {
	enum moment_kind kind;
	struct tm local;
	uint64_t ns; /* the offset, or the fraction of a second */
};

/* Fails with a message that names @option. */
int moment_parse(struct moment *moment, const char *option, const char *text);
/*
 * On the profile's clock, and no earlier than its start. A time of day means the first
 * after the real time *@after_ns, which is then moved there.
 */
uint64_t moment_resolve(const struct moment *moment, const struct profile_start *start,
			uint64_t *after_ns);

#endif
