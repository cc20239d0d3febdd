// SPDX-License-Identifier: GPL-2.0
/*
 * CPython. The module copies its frames at each capture, by a walk that this file gives it.
 *
 * A script may be over before the reader sees it start. So the module gets a walk for each usual
 * name of the program beforehand. A name proves nothing: frames count only if their walk is the one
 * for the binary that the process had mapped.
 */
#include <stdio.h>
#include <stdlib.h>

#include "symbolize/asyncio/asyncio.h"
#include "symbolize/python/evaluator.h"
#include "symbolize/python/locks.h"
#include "symbolize/runtime/runtime.h"

#define RETRY_NS NS_PER_S
#define MIN_EXPLAINED_NS (10 * NS_PER_MS)

struct shared {
	struct walked_codes codes;
	struct buffer key;
};

struct python {
	struct runtime runtime;
	const struct python_version *version;
	struct evaluator evaluator;
	struct offcpu_walk walk;
	uint64_t first_given_ns;
	uint64_t given_ns; /* when the module last got the walk */
	uint64_t searched_ns; /* for the GIL */
	uint64_t state_start, state_size; /* of _PyRuntime, which has the GIL from 3.7 */
	struct asyncio asyncio;
};

static bool is_likely(const char *name)
{
	return starts_with(name, "python") || starts_with(name, "libpython") ||
	       starts_with(name, "platform-python");
}

static bool is_in(const struct image *image)
{
	return evaluator_address(image, NULL);
}

static void add_program(struct walks *walks, const struct python_version *version,
			const char *ending)
{
	struct offcpu_walk walk = python_walk(version);
	char name[2 * sizeof(walk.program)] = "";

	snprintf(name, sizeof(name), "python3.%u%s", version->number % 100, ending);
	memcpy(walk.program, name, sizeof(walk.program));
	walks_add_program(walks, &walk);
}

static void start(void *shared, struct walks *walks)
{
	size_t i;

	/* 2.7 comes first. It keeps its threads' states in a list, whose address must be known. */
	for (i = 1; i < nr_python_versions; i++) {
		add_program(walks, &python_versions[i], "");
		if (python_versions[i].number < 308)
			add_program(walks, &python_versions[i], "m");
	}
}

static void stop(void *data)
{
	struct shared *shared = data;

	walked_codes_deinit(&shared->codes);
	buffer_deinit(&shared->key);
}

static void give_walk(struct python *python)
{
	python->given_ns = now_ns();
	python->first_given_ns = python->first_given_ns ?: python->given_ns;
	walks_give(python->runtime.walks, &python->walk, python->runtime.process);
}

/* interp_head has no symbol in a stripped build, but PyInterpreterState_Head() only loads it. */
static uint64_t find_list(struct binary *binary)
{
	const struct symbols *symbols = &binary->image->symbols;
	uint64_t start = symbols_address(symbols, "PyInterpreterState_Head", NULL);
	unsigned char code[24], *load;
	uint32_t words[2];
	int32_t distance;

	if (!start || !binary_read_at(binary, start, code, sizeof(code)))
		return 0;
	if (IS_ARM64) {
		/* adrp x0, PAGE; ldr x0, [x0, OFFSET] */
		memcpy(words, code, sizeof(words));
		if ((words[0] & 0x9f00001f) != 0x90000000 || (words[1] & 0xffc003ff) != 0xf9400000)
			return symbols_address(symbols, "interp_head", NULL);
		return (start & ~0xfffULL) + (words[1] >> 10 & 0xfff) * 8ULL +
		       (sign_extend((words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3), 21)
			<< 12);
	}
	/* mov OFFSET(%rip), %rax */
	load = memmem(code, sizeof(code) - sizeof(distance), "\x48\x8b\x05", 3);
	if (!load)
		return symbols_address(symbols, "interp_head", NULL);
	memcpy(&distance, load + 3, sizeof(distance));
	return start + (load - code) + 7 + distance;
}

static bool init(struct runtime *runtime)
{
	struct python *python = (struct python *)runtime;
	struct binary *binary = runtime->binary;
	const char *problem = NULL;
	uint64_t address;

	python->version = python_version_of(binary, &problem);
	if (python->version) {
		python->walk = python_walk(python->version);
		address = python->version->number < 300 ? find_list(binary) : 0;
		python->walk.list = address ? address + runtime->bias : 0;
		if (python->version->number < 300 && !address)
			problem = "does not show where it keeps its threads";
	}
	if (!python->version || problem) {
		warn_later("%s %s, so its stacks have no Python frames", binary->path, problem);
		return false;
	}
	address = symbols_address(&binary->image->symbols, "_PyThreadState_Current", NULL);
	if (address && python->version->number == 306)
		python->walk.holder = address + runtime->bias;
	python->state_start = runtime->bias + symbols_address(&binary->image->symbols, "_PyRuntime",
							      &python->state_size);
	python->asyncio = (struct asyncio){ { &runtime->remote, python->version },
					    { python->state_start } };
	evaluator_find(&python->evaluator, binary);
	give_walk(python);
	return true;
}

static void take_record(void *shared, const struct decoded *record)
{
	if (record->walked.header->tag != PHP_WALK_TAG)
		walked_codes_add(&((struct shared *)shared)->codes, record);
}

static void give_walk_again(struct python *python)
{
	if (python->walk.image != python->runtime.process->exec_id ||
	    now_ns() - python->given_ns > RETRY_NS)
		give_walk(python);
}

/* Short waits at a process's start, or in the evaluator's first instructions, do not matter. */
static void explain_absence(const struct python *python, const struct decoded *record,
			    const struct stack *native)
{
	const struct runtime *runtime = &python->runtime;
	size_t i = 1;

	if (!record->wait || record->wait->sleep_ns < MIN_EXPLAINED_NS)
		return;
	while (i < native->count &&
	       !evaluator_has(&python->evaluator, native->frames[i].address - runtime->bias - 1))
		i++;
	if (i >= native->count)
		return;
	if (record->header->time_ns < python->first_given_ns + MIN_EXPLAINED_NS)
		warn_later(
			"waits in %s have no Python frames if they ended before offcpu-read had found the interpreter, which takes about 0.2 s",
			runtime->binary->path);
	else
		warn_later(
			"some waits in %s have no Python frames: the ring was full, or the thread's state was not in memory or could not be found",
			runtime->binary->path);
}

/* Leaves the frames in shared->key, after its first two words. */
static bool read_frames(struct python *python, const struct decoded *record)
{
	struct bytes in = bytes_at(record->walked.header + 1, record->walked.size, 0);
	struct shared *shared = python->runtime.shared;
	struct python_frame frame;

	while (in.left) {
		if (!python_take_frame(&shared->codes, python->version, record->header->task.pid,
				       &in, &frame))
			return false;
		buffer_add(&shared->key, &frame, sizeof(frame));
	}
	return true;
}

/* Only a process that is seen inside an event loop is searched for tasks. */
static void look_for_loop(struct python *python, const struct python_frames *frames)
{
	const struct python_frame *frame = frames->items;

	if (python->version->number < 308 || !python->state_size)
		return;
	for (; frame < frames->items + frames->count && !python->runtime.task_language; frame++)
		if (frame->name && starts_with(frame->name, "run") &&
		    strstr(frame->file, "/asyncio/"))
			python->runtime.task_language = language_name(LANGUAGE_PYTHON);
}

static struct stack *add_frames(struct runtime *runtime, const struct decoded *record,
				struct stack *native)
{
	struct python *python = (struct python *)runtime;
	struct python_frames frames = { python->version, .is_whole = !record->walked.end };
	const uint64_t prefix[] = { native->serial, frames.is_whole };
	struct shared *shared = runtime->shared;
	struct stack **stack;

	if (!record->walked.header || record->walked.header->tag != python->version->number) {
		explain_absence(python, record, native);
		give_walk_again(python);
		return native;
	}
	shared->key.size = 0;
	buffer_add(&shared->key, prefix, sizeof(prefix));
	if (!read_frames(python, record)) {
		warn_later(
			"process %u has Python frames that make no sense, so some of its stacks have only native ones",
			runtime->process->pid);
		return native;
	}
	stack = walks_stack(runtime->walks, &shared->key);
	frames.items = (const void *)(shared->key.data + sizeof(prefix));
	frames.count = (shared->key.size - sizeof(prefix)) / sizeof(*frames.items);
	look_for_loop(python, &frames);
	if (*stack)
		return *stack;
	*stack = evaluator_merge(&python->evaluator, runtime->bias, native, &frames);
	return *stack;
}

/*
 * A thread that waits for the GIL wakes every 5 ms to ask for it. Such a wait has no waker, so the
 * module reads who has the GIL. With a GIL for each interpreter, it is told of only one.
 */
static const char *find_lock(struct runtime *runtime, struct event *event,
			     const struct decoded *record)
{
	struct python *python = (struct python *)runtime;
	bool is_woken = event->has_waker && event->waker.kind == OFFCPU_WAKER_TASK;
	const char *evidence;

	if (!event->futex || event->state != OFFCPU_STATE_S)
		return NULL;
	if (!gil_is_awaited(event, python->version, runtime->binary->path,
			    event->futex - python->state_start < python->state_size)) {
		evidence = python_lock_evidence(event, runtime->binary->path);
		event->evidence = evidence ? intern(evidence) : event->evidence;
		return NULL;
	}
	if (is_woken || python->version->number < 300)
		return "GIL";
	if (!python->walk.holder && now_ns() - python->searched_ns > RETRY_NS / 10) {
		python->searched_ns = now_ns();
		python->walk.holder = gil_find_holder(&runtime->remote, &python->walk,
						      event->futex);
		if (python->walk.holder)
			give_walk(python);
	}
	if (!record->walked.holder)
		give_walk_again(python);
	else if (python->version->number == 306 || event->futex - python->walk.holder < GIL_SIZE)
		task_from_record(&event->holder, record->walked.holder);
	return "GIL";
}

static bool read_tasks(struct runtime *runtime, struct task_reading *reading)
{
	return asyncio_read(&((struct python *)runtime)->asyncio, reading);
}

static void deinit(struct runtime *runtime)
{
	asyncio_deinit(&((struct python *)runtime)->asyncio);
}

const struct runtime_type python_runtime = {
	.loader = { sizeof(struct shared), is_likely, is_in, start, stop, take_record },
	.ops = { sizeof(struct python), init, deinit, .add_frames = add_frames,
		 .find_lock = find_lock, .read_tasks = read_tasks },
};
