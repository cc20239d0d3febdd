/* SPDX-License-Identifier: GPL-2.0 */
/* What each user without CAP_SYS_ADMIN may take. Root has NULL, which allows all. */
#ifndef OFFCPU_UNPRIVILEGED_USER_LIMITS_H
#define OFFCPU_UNPRIVILEGED_USER_LIMITS_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/uidgid.h>

#include "offcpu.h"

/* Lasts while its user has the device open. */
struct user_limits {
	struct list_head node;
	kuid_t uid;
	unsigned int opens;
	unsigned int traces;
	u64 bytes;
	struct token_table *tokens;
	atomic64_t due_ns; /* when the rate would have allowed all the records so far */
};

/* For each open. Returns an ERR_PTR() on failure. */
struct user_limits *user_limits_get(kuid_t uid);
void user_limits_put(struct user_limits *limits);

void user_limits_describe(struct offcpu_user_limits *out);

/* These two return 0 or -EDQUOT. A trace gives back all that it was charged at once. */
int user_limits_add_trace(struct user_limits *limits);
int user_limits_charge(struct user_limits *limits, u64 bytes);
void user_limits_remove_trace(struct user_limits *limits, u64 bytes);

/* Takes one record, unless the user is @burst_s seconds' worth ahead. Any context. */
bool user_limits_take_record(struct user_limits *limits, unsigned int burst_s);

#endif
