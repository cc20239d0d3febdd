/* SPDX-License-Identifier: GPL-2.0 */
/* Tells from a futex call's arguments what the C library uses it for. */
#ifndef SOURCE_OBJECT_FUTEX_H
#define SOURCE_OBJECT_FUTEX_H

#include "model/record.h"

enum futex_use {
	FUTEX_USE_NONE, /* the wait is not in futex() */
	FUTEX_USE_UNKNOWN,
	FUTEX_USE_MUTEX,
	FUTEX_USE_JOIN,
	FUTEX_USE_CONDITION,
};

struct futex_call {
	enum futex_use use;
	uint64_t address;
	bool is_private; /* to its process */
	bool has_timeout;
};

/* Any thread. */
struct futex_call futex_call_of(const struct decoded *record);

#endif
