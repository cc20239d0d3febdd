// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot. Its frames lie on the thread's stack, so the module's copy has them as they were at the
 * wait. What they mean is read from the JVM afterwards.
 */
#include "symbolize/hotspot/frames.h"
#include "symbolize/hotspot/owners.h"

#define MAX_EARLY_TRIES 20
#define JAVA_STACK_SIZE (192U << 10)
#define MONITOR "monitor"
#define CLASS_LOCK "class initialisation"

struct hotspot {
	struct runtime runtime;
	struct java_code java;
	struct java_threads threads;
	enum {
		STARTING,
		HAS_TABLES,
		RUNNING,
		UNKNOWN,
	} state;
	uint64_t tried_round;
	unsigned int early_tries;
	uint64_t lockless[64]; /* the serials of recent stacks that wait for no lock */
};

static bool is_likely(const char *name)
{
	return !strcmp(name, "libjvm.so");
}

static bool is_in(const struct image *image)
{
	return symbols_address(&image->symbols, "gHotSpotVMStructs", NULL);
}

/* Up to JDK 12, a read from a socket has a buffer of 64 KB on the stack, below all Java frames. */
static void start(void *shared, struct walks *walks)
{
	struct offcpu_walk walk = {
		.tag = LANGUAGE_JAVA,
		.flags = OFFCPU_WALK_NO_FRAMES,
		.program = "java",
		.stack_size = JAVA_STACK_SIZE,
	};

	if (walks->sink.may_raise_stack_size)
		walks_add_program(walks, &walk);
}

static bool init(struct runtime *runtime)
{
	((struct hotspot *)runtime)->java.jvm.remote = &runtime->remote;
	if (!IS_ARM64 && !runtime->binary->image->is_32bit)
		return true;
	warn_later("%s is not for x86-64, so its Java frames need a perf map",
		   runtime->binary->path);
	return false;
}

static void deinit(struct runtime *runtime)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	sites_clear(&hotspot->java.sites);
	java_threads_deinit(&hotspot->threads);
}

static bool is_known(unsigned int version)
{
	return version == 8 || version == 11 || version == 17 || version == 21 || version == 25;
}

static bool read_tables(struct hotspot *hotspot)
{
	struct jvm *jvm = &hotspot->java.jvm;

	if (!jvm_read_structs(jvm, &hotspot->runtime) || !is_known(jvm->version))
		return false;
	unloading_init(&hotspot->java.sites.unloading, jvm);
	return true;
}

/* A JVM that has just been loaded has no version yet, and no counters. */
static void poll(struct runtime *runtime)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;
	struct unloading *unloading = &hotspot->java.sites.unloading;

	if (hotspot->state == STARTING && hotspot->early_tries < MAX_EARLY_TRIES) {
		hotspot->early_tries++;
		if (read_tables(hotspot) && unloading->addresses[0])
			hotspot->state = HAS_TABLES;
	}
	unloading_poll(unloading, &hotspot->java.jvm);
}

/*
 * Called only for a stack with generated code. By then the JVM has filled its tables, although some
 * of its code may still be missing.
 */
static bool is_running(struct hotspot *hotspot)
{
	struct runtime *runtime = &hotspot->runtime;

	if (hotspot->state >= RUNNING || hotspot->tried_round == runtime->remote.round)
		return hotspot->state == RUNNING;
	hotspot->tried_round = runtime->remote.round;
	if (hotspot->state == HAS_TABLES || read_tables(hotspot)) {
		hotspot->state = code_cache_read(&hotspot->java.cache, &hotspot->java.jvm) ?
					 RUNNING :
					 HAS_TABLES;
	} else if (!runtime->remote.is_lost) {
		hotspot->state = UNKNOWN;
		warn_later(
			"%s is not HotSpot 8, 11, 17, 21 or 25, so its Java frames need a perf map",
			runtime->binary->path);
	}
	return hotspot->state == RUNNING;
}

static enum runtime_step step(struct runtime *runtime, struct walk *walk, uint64_t *call)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	if (!is_running(hotspot)) {
		if (hotspot->state == UNKNOWN)
			return STEP_NOT_MINE;
		walk->truncation = TRUNCATED_RUNTIME;
		return STEP_FAILED;
	}
	if (!code_cache_heap(&hotspot->java.cache, walk->frame.pc))
		return STEP_NOT_MINE;
	hotspot->java.sites.time_ns = runtime->time_ns;
	return java_step(&hotspot->java, walk, call) ? STEP_DONE : STEP_FAILED;
}

static bool is_current(struct runtime *runtime, const struct call_list *list)
{
	struct java_code *java = &((struct hotspot *)runtime)->java;

	return sites_are_current(&java->sites, &java->jvm, list);
}

static void name_call(struct runtime *runtime, uint64_t number, struct frames *frames)
{
	const struct sites *sites = &((struct hotspot *)runtime)->java.sites;
	const struct frames *own = number < sites->count ? &sites->by_number[number]->frames : NULL;
	size_t i;

	for (i = 0; own && i < own->count; i++)
		*APPEND(frames->items, frames->count) = own->items[i];
}

static const char *kind_of_lock(const struct frame *frame)
{
	if (starts_with(frame->name, "ObjectMonitor::enter") ||
	    starts_with(frame->name, "ObjectMonitor::Enter"))
		return MONITOR;
	if (starts_with(frame->name, "java.util.concurrent.locks.ReentrantLock."))
		return "ReentrantLock";
	if (starts_with(frame->name, "java.util.concurrent.locks.ReentrantReadWriteLock$"))
		return "ReentrantReadWriteLock";
	return NULL;
}

/* A class's own initialiser can wait too, but then a Java frame comes first. */
static bool waits_for_class(const struct stack *stack)
{
	const struct frame *frame = stack->frames, *end = frame + stack->count;
	bool waits = false;

	for (; frame < end && !frame->language && !strstr(frame->name, "Safepoint"); frame++) {
		if (starts_with(frame->name, "InstanceKlass::initialize"))
			return waits;
		waits |= !!strstr(frame->name, "Monitor::wait");
	}
	return false;
}

static void find_owner(struct hotspot *hotspot, const char *kind, struct event *event,
		       const struct decoded *record)
{
	if (hotspot->state == RUNNING && event->open_end && event->kind != KIND_OVERDUE &&
	    !event->has_waker)
		java_find_owner(&hotspot->threads, &hotspot->java.jvm,
				!strcmp(kind, CLASS_LOCK) ? JAVA_CLASS :
				!strcmp(kind, MONITOR)	  ? JAVA_MONITOR :
							    JAVA_PARKED,
				event, record);
}

/*
 * Each thread sleeps on a futex of its own, whatever it waits for, and the collector moves the
 * lock itself. So a lock is known by the method that takes it.
 */
static const char *find_lock(struct runtime *runtime, struct event *event,
			     const struct decoded *record)
{
	const struct frame *frame = event->user->frames, *end = frame + event->user->count;
	struct hotspot *hotspot = (struct hotspot *)runtime;
	uint64_t *lockless =
		&hotspot->lockless[event->user->serial % ARRAY_SIZE(hotspot->lockless)];
	struct buffer text = { 0 };
	const char *kind = NULL, *name;

	if (!event->futex || event->state != OFFCPU_STATE_S || *lockless == event->user->serial)
		return NULL;
	if (waits_for_class(event->user)) {
		kind = CLASS_LOCK;
		event->evidence = intern(EVIDENCE_MUTEX);
	}
	for (; frame < end && !kind && (!frame->language || frame_is_system(frame)); frame++)
		kind = kind_of_lock(frame);
	if (kind)
		find_owner(hotspot, kind, event, record);
	else
		*lockless = event->user->serial;
	while (kind && frame < end &&
	       (!frame->language || strstr(frame->name, ".concurrent.locks.")))
		frame++;
	if (!kind || frame == end)
		return kind;
	buffer_printf(&text, "%s in %s", kind, frame->name);
	name = intern_name(buffer_string(&text));
	buffer_deinit(&text);
	return name;
}

static void name_thread(struct runtime *runtime, struct task *task)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	if (hotspot->state == RUNNING && task->tid != task->pid)
		task->comm = java_thread_name(&hotspot->threads, &hotspot->java.jvm, task) ?:
				     task->comm;
}

static const struct jit_ops jit_ops = { step, is_current, name_call };

const struct runtime_type hotspot_runtime = {
	.loader = { 0, is_likely, is_in, start },
	.ops = { sizeof(struct hotspot), init, deinit, poll, .find_lock = find_lock,
		 .name_thread = name_thread },
	.jit = &jit_ops,
};
