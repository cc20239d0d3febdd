// SPDX-License-Identifier: GPL-2.0
/* Counts each user's opens, traces, memory and records. */
#include <linux/err.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "compat/compat.h"
#include "core/alloc.h"
#include "tokens.h"
#include "user_limits.h"

/* One person can own thousands of user IDs. */
#define MAX_USERS 64
#define MAX_OPENS 32

static unsigned int user_traces = 4;
module_param(user_traces, uint, 0644);
MODULE_PARM_DESC(user_traces, "Traces that a user other than root may run at once");

static unsigned int user_memory_mb = 256;
module_param(user_memory_mb, uint, 0644);
MODULE_PARM_DESC(user_memory_mb, "Megabytes that such a user's traces may take together");

static unsigned int user_rate = 20000;
module_param(user_rate, uint, 0644);
MODULE_PARM_DESC(user_rate, "Records a second that they may make together");

/* Guards these three, and each user's counts. Nests inside the registry's lock. */
static DEFINE_MUTEX(users_mutex);
static LIST_HEAD(users);
static unsigned int nr_users, nr_traces;

static struct user_limits *find_or_create(kuid_t uid)
{
	struct user_limits *limits;

	list_for_each_entry(limits, &users, node)
		if (uid_eq(limits->uid, uid))
			return limits->opens < MAX_OPENS ? limits : ERR_PTR(-EDQUOT);
	if (nr_users == MAX_USERS)
		return ERR_PTR(-EDQUOT);
	limits = kzalloc(sizeof(*limits), GFP_GENTLE);
	if (limits)
		limits->tokens = tokens_create();
	if (!limits || !limits->tokens) {
		kfree(limits);
		return ERR_PTR(-ENOMEM);
	}
	limits->uid = uid;
	/* Starts with no burst allowed, or closing and opening would get round the rate. */
	atomic64_set(&limits->due_ns, ktime_get_mono_fast_ns() + NSEC_PER_SEC);
	list_add(&limits->node, &users);
	nr_users++;
	return limits;
}

struct user_limits *user_limits_get(kuid_t uid)
{
	struct user_limits *limits;

	mutex_lock(&users_mutex);
	limits = find_or_create(uid);
	if (!IS_ERR(limits))
		limits->opens++;
	mutex_unlock(&users_mutex);
	return limits;
}

void user_limits_put(struct user_limits *limits)
{
	if (!limits)
		return;
	mutex_lock(&users_mutex);
	if (!--limits->opens) {
		list_del(&limits->node);
		nr_users--;
		tokens_destroy(limits->tokens);
		kfree(limits);
	}
	mutex_unlock(&users_mutex);
}

/* All users together then keep within a quarter of the machine's memory. */
static u64 max_bytes(void)
{
	return min_t(u64, (u64)READ_ONCE(user_memory_mb) << 20,
		     ((u64)compat_total_pages() << PAGE_SHIFT) / 4 / OFFCPU_MAX_USER_TRACES);
}

void user_limits_describe(struct offcpu_user_limits *out)
{
	out->bytes = max_bytes();
	out->traces = min_t(unsigned int, READ_ONCE(user_traces), OFFCPU_MAX_USER_TRACES);
	out->rate = READ_ONCE(user_rate);
}

int user_limits_add_trace(struct user_limits *limits)
{
	int err = -EDQUOT;

	if (!limits)
		return 0;
	mutex_lock(&users_mutex);
	if (limits->traces < READ_ONCE(user_traces) && nr_traces < OFFCPU_MAX_USER_TRACES) {
		limits->traces++;
		nr_traces++;
		err = 0;
	}
	mutex_unlock(&users_mutex);
	return err;
}

int user_limits_charge(struct user_limits *limits, u64 bytes)
{
	int err = -EDQUOT;

	if (!limits)
		return 0;
	mutex_lock(&users_mutex);
	if (limits->bytes + bytes <= max_bytes()) {
		limits->bytes += bytes;
		err = 0;
	}
	mutex_unlock(&users_mutex);
	return err;
}

void user_limits_remove_trace(struct user_limits *limits, u64 bytes)
{
	if (!limits)
		return;
	mutex_lock(&users_mutex);
	limits->bytes -= bytes;
	limits->traces--;
	nr_traces--;
	mutex_unlock(&users_mutex);
}

bool user_limits_take_record(struct user_limits *limits, unsigned int burst_s)
{
	u64 now = ktime_get_mono_fast_ns(), due;
	u32 rate = READ_ONCE(user_rate);

	do {
		due = atomic64_read(&limits->due_ns);
		if (!rate || due > now + burst_s * NSEC_PER_SEC)
			return false;
	} while (atomic64_cmpxchg(&limits->due_ns, due, max(due, now) + NSEC_PER_SEC / rate) !=
		 due);
	return true;
}
