// SPDX-License-Identifier: GPL-2.0
/* The table of attributes. */
#include <ctype.h>

#include "model/attribute.h"
#include "model/chain.h"
#include "model/place.h"

static struct value of_string(const char *string)
{
	return (struct value){ string, 0 };
}

static struct value of_task(const char *name, uint32_t pid, uint32_t tid)
{
	return (struct value){ name, (uint64_t)pid << 32 | tid };
}

static struct value of_names(struct profile *profile, struct stack *stack)
{
	return (struct value){ NULL, stack ? stack_store_names_id(&profile->stacks, stack) : 0 };
}

static struct value get_kernel(struct profile *profile, const struct share *share)
{
	return of_names(profile, share->event->kernel);
}

static struct value get_user(struct profile *profile, const struct share *share)
{
	return of_names(profile, share->event->user);
}

static struct value get_kernel_frames(struct profile *profile, const struct share *share)
{
	return (struct value){ NULL,
			       stack_store_frames_id(&profile->stacks, share->event->kernel) };
}

static struct value get_user_frames(struct profile *profile, const struct share *share)
{
	return (struct value){ NULL, stack_store_frames_id(&profile->stacks, share->event->user) };
}

static struct value get_state(struct profile *profile, const struct share *share)
{
	return of_string(event_is_on_cpu(share->event) ? NULL : state_name(share->event->state));
}

static struct value get_cause(struct profile *profile, const struct share *share)
{
	return of_string(share->cause);
}

static struct value get_part(struct profile *profile, const struct share *share)
{
	return of_string(part_names[share->part]);
}

static struct value get_process(struct profile *profile, const struct share *share)
{
	return of_task(share->event->process, share->event->task.pid, 0);
}

static struct value get_thread(struct profile *profile, const struct share *share)
{
	const struct task *task = &share->event->task;

	return of_task(task->comm, task->pid, task->tid);
}

static struct value get_holder(struct profile *profile, const struct share *share)
{
	const struct task *holder = &share->event->holder;

	return of_task(holder->comm, holder->pid, holder->tid);
}

/* "worker-12" and "kworker/0:1" lose their numbers. A program called "python3" keeps its own. */
static struct value get_pool(struct profile *profile, const struct share *share)
{
	const char *comm = share->event->task.comm;
	size_t size = strlen(comm), letters;

	while (size && isdigit((unsigned char)comm[size - 1]))
		size--;
	if (!comm[size])
		return of_string(comm);
	for (letters = size; letters && strchr("0123456789-_#/:. ", comm[letters - 1]);)
		letters--;
	if (!letters || (letters == size && comm == share->event->process))
		return of_string(comm);
	return of_string(intern_name_n(comm, letters));
}

/* The page asks for this at every wait, so the names are remembered. */
static struct value get_cpu(struct profile *profile, const struct share *share)
{
	static struct {
		uint32_t cpu;
		const char *name;
	} recent[256], *slot;

	slot = &recent[share->event->cpu % ARRAY_SIZE(recent)];
	if (!slot->name || slot->cpu != share->event->cpu) {
		slot->cpu = share->event->cpu;
		slot->name = intern_printf("CPU %u", slot->cpu);
	}
	return of_string(slot->name);
}

static struct value get_place(struct profile *profile, const struct share *share)
{
	return of_string(place_of(profile, share->event->user, share->event->kernel));
}

static const struct waker *waker_of(const struct share *share)
{
	return share->event->has_waker ? &share->event->waker : NULL;
}

static struct value get_waker(struct profile *profile, const struct share *share)
{
	return of_string(waker_of(share) ? waker_name(waker_of(share)) : NULL);
}

/* Who ended the sleep, or who took the CPU. */
static struct value get_waker_process(struct profile *profile, const struct share *share)
{
	const struct event *event = share->event;

	if (share->part == PART_SLEEP && event->has_waker)
		return of_task(waker_name(&event->waker), event->waker.task.pid, 0);
	return event->throttled ? of_string(NULL) :
				  of_task(event->preemptor.comm, event->preemptor.pid, 0);
}

static struct value get_waker_program(struct profile *profile, const struct share *share)
{
	return of_string(get_waker_process(profile, share).string);
}

static struct value get_waker_place(struct profile *profile, const struct share *share)
{
	const struct waker *waker = waker_of(share);

	return of_string(waker && waker->kernel ? place_of(profile, waker->user, waker->kernel) :
						  NULL);
}

static struct value get_waker_kernel(struct profile *profile, const struct share *share)
{
	return of_names(profile, waker_of(share) ? waker_of(share)->kernel : NULL);
}

static struct value get_waker_user(struct profile *profile, const struct share *share)
{
	return of_names(profile, waker_of(share) ? waker_of(share)->user : NULL);
}

static struct value get_host(struct profile *profile, const struct share *share)
{
	return of_string(share->event->host ?: profile->start.host);
}

static struct value get_chain(struct profile *profile, const struct share *share)
{
	return (struct value){ NULL, share->event->chain ? share->event->chain->id : 0 };
}

#define MEMBER(name) offsetof(struct event, name), NULL
#define GETTER(function) 0, function
#define RULES USE_IN_RULES
#define RECORDED USE_IN_RECORDINGS
#define BY USE_IN_BY

/* Name, value, uses, key in json, label in pprof. */
const struct attribute attributes[NR_ATTRIBUTES] = {
	[ATTRIBUTE_KERNEL] = { "kernel", GETTER(get_kernel), RULES },
	[ATTRIBUTE_USER] = { "user", GETTER(get_user), RULES },
	[ATTRIBUTE_COMM] = { "comm", MEMBER(task.comm), RULES | OF_HOST, NULL, "thread" },
	[ATTRIBUTE_PROGRAM] = { "program", MEMBER(process), BY | OF_HOST, NULL, "process" },
	[ATTRIBUTE_STATE] = { "state", GETTER(get_state), RULES | BY, NULL, "state" },
	[ATTRIBUTE_CAUSE] = { "cause", GETTER(get_cause), BY, "cause", "cause" },
	[ATTRIBUTE_SYSCALL] = { "syscall", MEMBER(syscall), RULES | BY, "syscall" },
	[ATTRIBUTE_CGROUP] = { "cgroup", MEMBER(cgroup), BY, "cgroup", "cgroup" },
	[ATTRIBUTE_CONTAINER] = { "container", MEMBER(container), BY | RECORDED, "container" },
	[ATTRIBUTE_INNER_PID] = { "inner-pid", MEMBER(inner_pid), RECORDED },
	[ATTRIBUTE_LANGUAGE] = { "language", MEMBER(language), RECORDED },
	[ATTRIBUTE_OBJECT_KIND] = { "kind", MEMBER(object.kind), RULES | BY | RECORDED | OF_SLEEP,
				    "object.kind" },
	[ATTRIBUTE_OBJECT] = { "object", MEMBER(object.name), RULES | BY | RECORDED | OF_SLEEP,
			       "object.name", "object" },
	[ATTRIBUTE_DEVICE] = { "device", MEMBER(object.device), RULES | BY | RECORDED | OF_SLEEP,
			       "object.device" },
	[ATTRIBUTE_EVIDENCE] = { "evidence", MEMBER(evidence), RULES | BY | RECORDED | OF_SLEEP,
				 "evidence" },
	[ATTRIBUTE_RELATION] = { "relation", MEMBER(relation), RULES | RECORDED | OF_SLEEP,
				 "relation" },
	[ATTRIBUTE_NOTE] = { "note", MEMBER(note), RECORDED | OF_SLEEP, "note" },
	[ATTRIBUTE_MEMORY_LIMIT] = { "memory-limit", MEMBER(memory_limit), RECORDED | OF_SLEEP,
				     "memory_limit" },
	[ATTRIBUTE_CPU_LIMIT] = { "cpu-limit", MEMBER(cpu_limit), RECORDED, "cpu_limit" },
	[ATTRIBUTE_HOLDER] = { "holder", GETTER(get_holder), BY | OF_SLEEP | OF_HOST },
	[ATTRIBUTE_PART] = { "part", GETTER(get_part), RULES },
	[ATTRIBUTE_PROCESS] = { "process", GETTER(get_process), BY | OF_HOST },
	[ATTRIBUTE_THREAD] = { "thread", GETTER(get_thread), BY | OF_HOST },
	[ATTRIBUTE_POOL] = { "pool", GETTER(get_pool), BY | OF_HOST },
	[ATTRIBUTE_CPU] = { "cpu", GETTER(get_cpu), BY | OF_HOST },
	[ATTRIBUTE_PLACE] = { "place", GETTER(get_place), BY },
	[ATTRIBUTE_WAKER] = { "waker", GETTER(get_waker), BY },
	[ATTRIBUTE_WAKER_PROCESS] = { "waker-process", GETTER(get_waker_process) },
	[ATTRIBUTE_WAKER_PROGRAM] = { "waker-program", GETTER(get_waker_program) },
	[ATTRIBUTE_WAKER_PLACE] = { "waker-place", GETTER(get_waker_place) },
	[ATTRIBUTE_WAKER_KERNEL] = { "waker-kernel", GETTER(get_waker_kernel) },
	[ATTRIBUTE_WAKER_USER] = { "waker-user", GETTER(get_waker_user) },
	[ATTRIBUTE_COMMAND] = { "command", MEMBER(command), RECORDED },
	[ATTRIBUTE_CHAIN] = { "chain", GETTER(get_chain) },
	[ATTRIBUTE_KERNEL_FRAMES] = { "kernel-frames", GETTER(get_kernel_frames) },
	[ATTRIBUTE_USER_FRAMES] = { "user-frames", GETTER(get_user_frames) },
	[ATTRIBUTE_THROTTLE] = { "throttle", MEMBER(conditions.throttle), RECORDED },
	[ATTRIBUTE_THROTTLE_SETTING] = { "throttle-setting", MEMBER(conditions.throttle_setting),
					 RECORDED },
	[ATTRIBUTE_THROTTLE_CGROUP] = { "throttle-cgroup", MEMBER(conditions.throttle_cgroup),
					RECORDED },
	[ATTRIBUTE_PAGING] = { "paging", MEMBER(conditions.paging), RECORDED },
	[ATTRIBUTE_MEMORY_CGROUP] = { "memory-cgroup", MEMBER(conditions.memory_cgroup), RECORDED },
	[ATTRIBUTE_SHORTAGE] = { "shortage", MEMBER(conditions.shortage), RECORDED },
	[ATTRIBUTE_GROWER] = { "grower", MEMBER(conditions.grower), RECORDED },
	[ATTRIBUTE_AFFINITY] = { "affinity", MEMBER(conditions.affinity), RECORDED },
	[ATTRIBUTE_CPUSET] = { "cpuset", MEMBER(conditions.cpuset), RECORDED },
	[ATTRIBUTE_IDLE_CPU] = { "idle-cpu", MEMBER(conditions.idle_cpu), RECORDED },
	[ATTRIBUTE_POLICY] = { "policy", MEMBER(conditions.policy), RECORDED },
	[ATTRIBUTE_STEAL] = { "steal", MEMBER(conditions.steal), RECORDED },
	[ATTRIBUTE_NETWORK] = { "network", MEMBER(network), RECORDED | OF_SLEEP, "network" },
	[ATTRIBUTE_HOST] = { "host", GETTER(get_host), BY },
};

int attribute_find(const char *name, size_t size, unsigned int use)
{
	int id;

	for (id = 0; id < NR_ATTRIBUTES; id++)
		if (attributes[id].uses & use && strlen(attributes[id].name) == size &&
		    !strncasecmp(attributes[id].name, name, size))
			return id;
	return -1;
}

void attributes_list(struct buffer *out, unsigned int use, const char *separator)
{
	size_t start = out->size, id;

	for (id = 0; id < NR_ATTRIBUTES; id++)
		if (attributes[id].uses & use)
			buffer_printf(out, "%s%s", out->size > start ? separator : "",
				      attributes[id].name);
}

size_t attributes_with(unsigned int use, enum attribute_id ids[NR_ATTRIBUTES])
{
	size_t count = 0, id;

	for (id = 0; id < NR_ATTRIBUTES; id++)
		if (attributes[id].uses & use)
			ids[count++] = id;
	return count;
}

void value_describe(struct buffer *out, struct value value)
{
	buffer_add_string(out, !value.string ? "[none]" :
			       *value.string ? value.string :
					       "[unnamed]");
	if (value_pid(value))
		buffer_printf(out, " %u", value_pid(value));
	if (value_tid(value))
		buffer_printf(out, "/%u", value_tid(value));
}
