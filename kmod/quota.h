/* SPDX-License-Identifier: GPL-2.0 */
/* What each user without CAP_SYS_ADMIN may take. Root's quota is NULL, and allows all. */
#ifndef OFFCPU_QUOTA_H
#define OFFCPU_QUOTA_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/uidgid.h>

#include "offcpu.h"

/* Lasts while its user has the device open. */
struct quota {
	struct list_head node;
	kuid_t uid;
	unsigned int opens;
	unsigned int traces;
	u64 bytes;
	struct veil *veil;
	atomic64_t due_ns; /* when the records so far will have been paid for */
};

/* For each open. Returns an ERR_PTR() on failure. */
struct quota *quota_get(kuid_t uid);
void quota_put(struct quota *quota);

void quota_describe(struct offcpu_user_limits *limits);

/* These two return 0 or -EDQUOT. A trace gives back all that it was charged at once. */
int quota_add_trace(struct quota *quota);
int quota_charge(struct quota *quota, u64 bytes);
void quota_remove_trace(struct quota *quota, u64 bytes);

/* Takes one record, unless the user is @burst_s seconds' worth ahead. Any context. */
bool quota_take_record(struct quota *quota, unsigned int burst_s);

#endif
