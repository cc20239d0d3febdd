/* SPDX-License-Identifier: GPL-2.0 */
/* Some processes and their descendants, as the births in a profile tell them. */
#ifndef ANALYSIS_FAMILY_H
#define ANALYSIS_FAMILY_H

#include "model/profile.h"

/* A zeroed one is empty. It can last from one interval to the next. */
struct family {
	struct map pids; /* by family_key() */
	uint32_t boot; /* as in struct profile: the one whose PIDs the calls below mean */
	uint32_t awaited_pid; /* of the first boot: joins at its next exec; or 0 */
};

void family_add(struct family *family, uint32_t pid);
void family_add_all(struct family *family, const struct family *other);
/* Adds the profile's COMMAND, if it has one. */
void family_add_job(struct family *family, const struct profile_start *start);
/* Takes any event. */
void family_note(struct family *family, const struct event *event);
void family_deinit(struct family *family);

static inline uint64_t family_key(const struct family *family, uint32_t pid)
{
	return (uint64_t)family->boot << 32 | pid;
}

static inline bool family_has(const struct family *family, uint32_t pid)
{
	uint64_t key = family_key(family, pid);

	return map_find(&family->pids, &key, sizeof(key));
}

#endif
