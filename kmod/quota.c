// SPDX-License-Identifier: GPL-2.0
/* Counts each user's opens, traces, memory and records. */
#include <linux/err.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "quota.h"
#include "veil.h"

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

/* Guards these three, and each quota's counts. Nests inside the traces' own. */
static DEFINE_MUTEX(quotas_mutex);
static LIST_HEAD(quotas);
static unsigned int nr_users, nr_traces;

static struct quota *find_or_create(kuid_t uid)
{
	struct quota *quota;

	list_for_each_entry(quota, &quotas, node)
		if (uid_eq(quota->uid, uid))
			return quota->opens < MAX_OPENS ? quota : ERR_PTR(-EDQUOT);
	if (nr_users == MAX_USERS)
		return ERR_PTR(-EDQUOT);
	quota = kzalloc(sizeof(*quota), GFP_KERNEL);
	if (quota)
		quota->veil = veil_create();
	if (!quota || !quota->veil) {
		kfree(quota);
		return ERR_PTR(-ENOMEM);
	}
	quota->uid = uid;
	/* With a burst in hand, a user would gain one by closing and opening again. */
	atomic64_set(&quota->due_ns, ktime_get_mono_fast_ns() + NSEC_PER_SEC);
	list_add(&quota->node, &quotas);
	nr_users++;
	return quota;
}

struct quota *quota_get(kuid_t uid)
{
	struct quota *quota;

	mutex_lock(&quotas_mutex);
	quota = find_or_create(uid);
	if (!IS_ERR(quota))
		quota->opens++;
	mutex_unlock(&quotas_mutex);
	return quota;
}

void quota_put(struct quota *quota)
{
	if (!quota)
		return;
	mutex_lock(&quotas_mutex);
	if (!--quota->opens) {
		list_del(&quota->node);
		nr_users--;
		veil_destroy(quota->veil);
		kfree(quota);
	}
	mutex_unlock(&quotas_mutex);
}

/* All users together then keep within a quarter of the machine's memory. */
static u64 most_bytes(void)
{
	return min_t(u64, (u64)READ_ONCE(user_memory_mb) << 20,
		     ((u64)compat_total_pages() << PAGE_SHIFT) / 4 / OFFCPU_MAX_USER_TRACES);
}

void quota_describe(struct offcpu_user_limits *limits)
{
	limits->bytes = most_bytes();
	limits->traces = min_t(unsigned int, READ_ONCE(user_traces), OFFCPU_MAX_USER_TRACES);
	limits->rate = READ_ONCE(user_rate);
}

int quota_add_trace(struct quota *quota)
{
	int err = -EDQUOT;

	if (!quota)
		return 0;
	mutex_lock(&quotas_mutex);
	if (quota->traces < READ_ONCE(user_traces) && nr_traces < OFFCPU_MAX_USER_TRACES) {
		quota->traces++;
		nr_traces++;
		err = 0;
	}
	mutex_unlock(&quotas_mutex);
	return err;
}

int quota_charge(struct quota *quota, u64 bytes)
{
	int err = -EDQUOT;

	if (!quota)
		return 0;
	mutex_lock(&quotas_mutex);
	if (quota->bytes + bytes <= most_bytes()) {
		quota->bytes += bytes;
		err = 0;
	}
	mutex_unlock(&quotas_mutex);
	return err;
}

void quota_remove_trace(struct quota *quota, u64 bytes)
{
	if (!quota)
		return;
	mutex_lock(&quotas_mutex);
	quota->bytes -= bytes;
	quota->traces--;
	nr_traces--;
	mutex_unlock(&quotas_mutex);
}

bool quota_take_record(struct quota *quota, unsigned int burst_s)
{
	u64 now = ktime_get_mono_fast_ns(), due;
	u32 rate = READ_ONCE(user_rate);

	do {
		due = atomic64_read(&quota->due_ns);
		if (!rate || due > now + burst_s * NSEC_PER_SEC)
			return false;
	} while (atomic64_cmpxchg(&quota->due_ns, due, max(due, now) + NSEC_PER_SEC / rate) != due);
	return true;
}
