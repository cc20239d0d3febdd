/* SPDX-License-Identifier: GPL-2.0 */
/* Some processes and their descendants, as the births in a profile tell them. */
#ifndef ANALYSIS_FAMILY_H
#define ANALYSIS_FAMILY_H

#include "model/profile.h"

/* A zeroed one is empty. It can last from one interval to the next. */
struct family {
	struct map pids; /* by host_key(): whether it is a member now */
	uint32_t awaited_pid; /* of the first host: joins at its next exec; or 0 */
};

#define EVERY_HOST UINT32_MAX

void family_add(struct family *family, uint32_t host, uint32_t pid);
void family_add_all(struct family *family, const struct family *other);
/* Adds the profile's COMMAND, if it has one. */
void family_add_job(struct family *family, const struct profile_start *start);
/* Takes any event. */
void family_note(struct family *family, const struct event *event);
void family_deinit(struct family *family);

bool family_has(const struct family *family, uint32_t host, uint32_t pid);

#endif
