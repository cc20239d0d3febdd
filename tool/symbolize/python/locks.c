// SPDX-License-Identifier: GPL-2.0
/* A wait for a lock is known by its stack, and the GIL by what lies before its futex. */
#include "symbolize/python/locks.h"

#define MAX_INTERVAL_US 1000000000
#define MAX_TID (1U << 22)

/* 2.7 has one type of lock for the GIL and for programs, so there the caller decides. */
static bool takes_gil(const struct frame *frame, const struct frame *end)
{
	while (frame < end && (frame->inlined || !strcmp(frame->name, "PyThread_acquire_lock")))
		frame++;
	return frame < end && (frame->language || starts_with(frame->name, "PyEval_EvalFrameEx") ||
			       starts_with(frame->name, "PyEval_Acquire") ||
			       !strcmp(frame->name, "PyEval_RestoreThread"));
}

/* The function of the C library that the interpreter has called, or "". Sets *@caller. */
static const char *find_call(const struct stack *stack, const char *path,
			     const struct frame **caller)
{
	const struct frame *frame = stack->frames, *end = frame + stack->count;
	const char *called = "";

	for (; frame < end && !frame->language && frame_is_system(frame); frame++)
		called = frame->name;
	*caller = frame;
	return frame < end && (frame->language || !strcmp(frame->dso, path)) ? called : "";
}

/* glibc's sem_wait() jumps on to a function that has no name once it is stripped. */
static bool is_semaphore(const struct event *event, const char *called)
{
	return strstr(called, "sem_") || (strstr(called, "+0x") && event->evidence &&
					  !strcmp(event->evidence, EVIDENCE_CONDITION));
}

/* threading.py makes its conditions, events and joins out of locks. */
static const char *evidence_in_threading(const struct frame *frame, const struct frame *end)
{
	if (strstr(frame->name, "join") || strstr(frame->name, "tstate_lock") ||
	    !strcmp(frame->name, "_shutdown"))
		return EVIDENCE_JOIN;
	if (strcmp(frame->name, "wait") != 0)
		return EVIDENCE_MUTEX;
	do
		frame++;
	while (frame < end && !frame->language);
	if (frame == end || !ends_with(frame->file, "/threading.py"))
		return NULL;
	return !strcmp(frame->name, "join")    ? EVIDENCE_JOIN :
	       !strcmp(frame->name, "acquire") ? EVIDENCE_MUTEX :
						 NULL;
}

const char *python_lock_evidence(const struct event *event, const char *path)
{
	const struct stack *stack = event->user;
	const struct frame *frame, *end = stack->frames + stack->count;

	if (!is_semaphore(event, find_call(stack, path, &frame)))
		return NULL;
	while (frame < end && !frame->language)
		frame++;
	if (frame == end)
		return NULL;
	if (!frame_is_system(frame))
		return EVIDENCE_MUTEX;
	if (ends_with(frame->file, "/threading.py"))
		return evidence_in_threading(frame, end);
	/* These wait for work in a queue that is written in C. */
	return strstr(frame->file, "/concurrent/") || strstr(frame->file, "/multiprocessing/") ||
			       ends_with(frame->file, "/logging/handlers.py") ?
		       NULL :
		       EVIDENCE_MUTEX;
}

/* These take no other lock of the C library than the GIL's. */
static bool handles_only_gil(const char *name)
{
	static const char *const starts[] = {
		"take_gil",	  "drop_gil",	    "PyEval_RestoreThread", "PyEval_SaveThread",
		"PyEval_Acquire", "PyEval_Release", "_PyEval_AcquireLock",  "_PyEval_ReleaseLock",
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(starts) && !starts_with(name, starts[i]))
		i++;
	return i < ARRAY_SIZE(starts);
}

/* For a GIL that lies outside _PyRuntime: that of 3.6, or of a further interpreter. */
static bool stack_shows_gil(const struct frame *frame, const struct frame *end, const char *called,
			    const struct python_version *version)
{
	const struct frame *first = frame;

	while (frame < end && !frame->language && strstr(frame->name, "+0x"))
		frame++;
	if (frame == end)
		return false;
	if (!frame->language)
		return handles_only_gil(frame->name);
	/* The evaluator of 3.6 gives the GIL up and takes it again, itself or through one function. */
	return version->number == 306 &&
	       (frame == first || (frame == first + 1 && strstr(called, "pthread_cond_timedwait")));
}

bool gil_is_awaited(const struct event *event, const struct python_version *version,
		    const char *path, bool is_in_runtime)
{
	const struct stack *stack = event->user;
	const struct frame *frame, *end = stack->frames + stack->count;
	const char *called = find_call(stack, path, &frame);

	if (version->number < 300)
		return (is_semaphore(event, called) || strstr(called, "pthread_cond_")) &&
		       takes_gil(frame, end);
	/* Other libraries may be linked into the interpreter's binary, with locks of their own. */
	return (strstr(called, "pthread_cond_") || strstr(called, "pthread_mutex_lock")) &&
	       (is_in_runtime || stack_shows_gil(frame, end, called, version));
}

/* struct _gil_runtime_state starts with interval, last_holder and locked. */
uint64_t gil_find_holder(struct remote *remote, const struct offcpu_walk *walk, uint64_t futex)
{
	uint64_t address, self, interval, tid;

	for (address = futex & ~7ULL; futex - address < GIL_SIZE; address -= 8) {
		interval = remote_word(remote, address - 8);
		if (!interval || interval > MAX_INTERVAL_US ||
		    remote_number(remote, address + 8, 4) > 1)
			continue;
		self = remote_word(remote, remote_word(remote, address) + walk->state.thread);
		tid = remote_number(remote, self + walk->thread.tid, 4);
		if (tid && tid <= MAX_TID)
			return address;
	}
	return 0;
}
