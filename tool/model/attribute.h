/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What can be said of an event. Each attribute is declared once, in attribute.c. Sums, cause rules,
 * json, pprof's labels and recordings all work from that table.
 */
#ifndef MODEL_ATTRIBUTE_H
#define MODEL_ATTRIBUTE_H

#include "model/profile.h"
#include "model/weight.h"

/* In the order of json's keys and of pprof's labels. */
enum attribute_id {
	ATTRIBUTE_KERNEL,
	ATTRIBUTE_USER,
	ATTRIBUTE_COMM,
	ATTRIBUTE_PROGRAM,
	ATTRIBUTE_STATE,
	ATTRIBUTE_CAUSE,
	ATTRIBUTE_SYSCALL,
	ATTRIBUTE_CGROUP,
	ATTRIBUTE_CONTAINER,
	ATTRIBUTE_INNER_PID,
	ATTRIBUTE_LANGUAGE,
	ATTRIBUTE_OBJECT_KIND,
	ATTRIBUTE_OBJECT,
	ATTRIBUTE_DEVICE,
	ATTRIBUTE_EVIDENCE,
	ATTRIBUTE_RELATION,
	ATTRIBUTE_NOTE,
	ATTRIBUTE_MEMORY_LIMIT,
	ATTRIBUTE_CPU_LIMIT,
	ATTRIBUTE_HOLDER,
	ATTRIBUTE_PART,
	ATTRIBUTE_PROCESS,
	ATTRIBUTE_THREAD,
	ATTRIBUTE_POOL,
	ATTRIBUTE_CPU,
	ATTRIBUTE_PLACE,
	ATTRIBUTE_WAKER,
	ATTRIBUTE_WAKER_PROCESS,
	ATTRIBUTE_WAKER_PROGRAM,
	ATTRIBUTE_WAKER_PLACE,
	ATTRIBUTE_WAKER_KERNEL,
	ATTRIBUTE_WAKER_USER,
	ATTRIBUTE_COMMAND,
	ATTRIBUTE_CHAIN,
	ATTRIBUTE_KERNEL_FRAMES,
	ATTRIBUTE_USER_FRAMES,
	ATTRIBUTE_THROTTLE,
	ATTRIBUTE_THROTTLE_SETTING,
	ATTRIBUTE_THROTTLE_CGROUP,
	ATTRIBUTE_PAGING,
	ATTRIBUTE_MEMORY_CGROUP,
	ATTRIBUTE_SHORTAGE,
	ATTRIBUTE_GROWER,
	ATTRIBUTE_AFFINITY,
	ATTRIBUTE_CPUSET,
	ATTRIBUTE_IDLE_CPU,
	ATTRIBUTE_POLICY,
	ATTRIBUTE_STEAL,
	ATTRIBUTE_NETWORK,
	ATTRIBUTE_HOST,
	NR_ATTRIBUTES
};

/* All zero if the event has none. Equal values have equal bytes, so values serve as keys. */
struct value {
	const char *string; /* stays at its address while the profile lasts */
	uint64_t number; /* a stack's or a chain's ID, or a task's PID and TID */
};

static inline uint32_t value_pid(struct value value)
{
	return value.number >> 32;
}

static inline uint32_t value_tid(struct value value)
{
	return value.number;
}

#define USE_IN_RULES (1U << 0) /* a field in tables of causes */
#define USE_IN_RECORDINGS (1U << 1) /* kept under its name; for a member only */
#define USE_IN_BY (1U << 2) /* a key of --by */
#define OF_SLEEP (1U << 3) /* the run-queue wait after a sleep has none */
#define OF_HOST (1U << 4) /* a name that is shown with its host: see on_host() */

struct attribute {
	const char *name;
	/* The value is a string member of struct event at this offset, or else what get() gives. */
	size_t member;
	struct value (*get)(struct profile *profile, const struct share *share);
	unsigned int uses;
	/* Its key, or "OBJECT.KEY". NULL if json.c writes it by hand, or not at all. */
	const char *json;
	const char *label; /* in pprof, or NULL */
};

extern const struct attribute attributes[NR_ATTRIBUTES];

/* Where an attribute without get() lies in @event. */
#define ATTRIBUTE_MEMBER(attribute, event) (*(const char **)((char *)(event) + (attribute)->member))

static inline struct value attribute_get(enum attribute_id id, struct profile *profile,
					 const struct share *share)
{
	const struct attribute *attribute = &attributes[id];
	struct value value;

	if (attribute->uses & OF_SLEEP && share->part != PART_SLEEP)
		return (struct value){ NULL, 0 };
	value = attribute->get ? attribute->get(profile, share) :
				 (struct value){ ATTRIBUTE_MEMBER(attribute, share->event), 0 };
	if (share->event->host && attribute->uses & OF_HOST)
		value.string = on_host(share->event, value.string);
	return value;
}

/* The attribute that has this name and this use, or -1. */
int attribute_find(const char *name, size_t size, unsigned int use);
/* Adds the names of those that have this use, with @separator between them. */
void attributes_list(struct buffer *out, unsigned int use, const char *separator);
/* Gives those that have this use, and returns their number. */
size_t attributes_with(unsigned int use, enum attribute_id ids[NR_ATTRIBUTES]);
/* Adds the value as people read it: "nginx 812/815". Its bytes are not escaped. */
void value_describe(struct buffer *out, struct value value);

#endif
