// SPDX-License-Identifier: GPL-2.0
/* The program runs meanwhile, so a task that has changed is read twice. It counts only if both reads agree. */
#include <stdlib.h>

#include "model/event.h"
#include "symbolize/asyncio/asyncio.h"
#include "symbolize/asyncio/awaits.h"
#include "symbolize/python/code.h"
#include "symbolize/runtime/sleeper_walk.h"

#define MAX_STACKS 16384
#define SOCKET_FD_AT 16
/* In a transport of uvloop, and in the handle of libuv that it points to. */
#define TRANSPORT_SIZE 128
#define HANDLE_FD_AT 184

enum awaited {
	NO_OBJECT,
	SELF,
	STREAM, /* the socket of its transport */
	SOCKET_ARGUMENT,
};

/* What the innermost coroutine waits for, if it is asyncio's own. */
static const struct ending {
	const char *file, *function, *reason, *evidence;
	enum awaited object;
} endings[] = {
	{ "tasks.py", "sleep", "timer", EVIDENCE_TIMER },
	{ "tasks.py", "*wait*", "tasks", EVIDENCE_JOIN },
	{ "taskgroups.py", "*", "tasks", EVIDENCE_JOIN },
	{ "locks.py", "acquire", "lock", EVIDENCE_MUTEX, SELF },
	{ "locks.py", "*", "event", EVIDENCE_CONDITION, SELF },
	{ "queues.py", "put", "queue", EVIDENCE_MUTEX, SELF },
	{ "queues.py", "*", "queue", EVIDENCE_CONDITION, SELF },
	{ "streams.py", "_wait_for_data", "socket", NULL, STREAM },
	{ "streams.py", "_drain_helper", "socket", EVIDENCE_ROOM, STREAM },
	{ "selector_events.py", "sock_connect", "socket", EVIDENCE_ANSWER, SOCKET_ARGUMENT },
	{ "selector_events.py", "sock_send*", "socket", EVIDENCE_ROOM, SOCKET_ARGUMENT },
	{ "selector_events.py", "sock_*", "socket", NULL, SOCKET_ARGUMENT },
	{ "base_events.py", "serve_forever", "socket", EVIDENCE_REQUEST },
};

struct known_task {
	uint64_t hash;
	struct task_wait wait; /* has no stack unless two reads have agreed */
	bool is_checked;
};

struct reader {
	struct asyncio *asyncio;
	struct map frames; /* by code and position, which are sure only for one reading */
	struct awaits awaits;
};

static bool read_remote(void *remote, void *to, uint64_t address, size_t size)
{
	return remote_read(remote, address, to, size);
}

static const struct python_frame *frame_of(struct reader *reader, const struct await *await)
{
	const struct python_heap *heap = &reader->asyncio->heap;
	const uint64_t key[] = { await->code, await->position };
	struct buffer bytes = { 0 };
	bool is_new;
	struct python_frame *frame = map_get(&reader->frames, key, sizeof(key), sizeof(*frame),
					     &is_new);

	if (is_new) {
		walk_one_frame(&heap->version->walk, await->frame, read_remote, heap->remote,
			       &bytes);
		python_name_frame(heap->version, bytes_at(bytes.data, bytes.size, 0), frame);
		buffer_deinit(&bytes);
	}
	return frame;
}

static struct stack *stack_of(struct reader *reader)
{
	const struct awaits *awaits = &reader->awaits;
	struct frame frames[MAX_AWAITS + 1];
	const struct python_frame *frame;
	struct stack **stack;
	size_t count = 0, i;

	/* The frames are a key, so their padding counts. */
	memset(frames, 0, (awaits->count + 1) * sizeof(*frames));
	for (i = awaits->count; i--; count++) {
		frame = frame_of(reader, &awaits->items[i]);
		if (!frame->name)
			return NULL;
		frames[count].name = frame->name;
		frames[count].dso = intern(DSO_PYTHON);
		frames[count].file = frame->file;
		frames[count].line = frame->line;
		frames[count].language = LANGUAGE_PYTHON;
		frames[count].has_symbol = true;
	}
	stack = map_get(&reader->asyncio->stacks, frames, count * sizeof(*frames), sizeof(void *),
			NULL);
	*stack = *stack ?: stack_create(frames, count, NOT_TRUNCATED);
	return *stack;
}

static int fd_of_socket(const struct python_heap *heap, uint64_t socket)
{
	return python_has_type(heap, socket, "*socket") ?
		       (int32_t)remote_number(heap->remote, socket + SOCKET_FD_AT, 4) :
		       -1;
}

/* A handle of libuv starts with a pointer back to its owner. */
static int fd_of_stream(const struct python_heap *heap, uint64_t stream)
{
	uint64_t transport = python_attribute_of_type(heap, stream, "*Transport"), handle, at;

	if (!python_has_type(heap, transport, "uvloop.*"))
		return fd_of_socket(heap, python_attribute_of_type(heap, transport, "socket"));
	for (at = 16; at < TRANSPORT_SIZE; at += 8) {
		handle = remote_word(heap->remote, transport + at);
		if (handle > UINT16_MAX && remote_word(heap->remote, handle) == transport)
			return (int32_t)remote_number(heap->remote, handle + HANDLE_FD_AT, 4);
	}
	return -1;
}

static const struct ending *find_ending(const struct frame *leaf)
{
	const struct ending *ending;

	for (ending = endings; ending < endings + ARRAY_SIZE(endings); ending++)
		if (strstr(leaf->file, "/asyncio/") &&
		    !strcmp(base_name(leaf->file), ending->file) &&
		    matches_any(leaf->name, (const char *[]){ ending->function, NULL }))
			return ending;
	return NULL;
}

static void describe(struct reader *reader, struct task_wait *wait)
{
	static const char *const handlers[] = { "_handle_request", "run_asgi", NULL };
	const struct python_heap *heap = &reader->asyncio->heap;
	const struct awaits *awaits = &reader->awaits;
	const struct ending *ending = awaits->is_cut ? NULL : find_ending(wait->stack->frames);

	wait->in_request = stack_has_frame_like(wait->stack, handlers);
	if (!awaits->future) {
		wait->state = TASK_RUNNABLE;
		wait->reason = "runnable";
	} else if (!ending) {
		wait->reason = python_has_type(heap, awaits->future, "*Task") ||
					       python_has_type(heap, awaits->future,
							       "_GatheringFuture") ?
				       "tasks" :
				       "future";
		wait->evidence = *wait->reason == 't' ? EVIDENCE_JOIN : EVIDENCE_CONDITION;
	} else {
		wait->reason = ending->reason;
		wait->evidence = ending->evidence;
		wait->kind = ending->object == SELF ? ending->reason : NULL;
		wait->address = ending->object == SELF ? awaits->arguments[0] : 0;
		wait->fd = ending->object == STREAM ? fd_of_stream(heap, awaits->arguments[0]) :
			   ending->object == SOCKET_ARGUMENT ?
						      fd_of_socket(heap, awaits->arguments[1]) :
						      -1;
	}
}

static bool read_awaits(struct reader *reader, uint64_t task)
{
	return awaits_read(&reader->awaits, &reader->asyncio->heap, task,
			   &reader->asyncio->coroutine_at);
}

static void read_task(struct reader *reader, struct map *tasks, uint64_t address, uint64_t time_ns)
{
	const struct known_task *old = map_find(&reader->asyncio->tasks, &address, sizeof(address));
	struct known_task *task;

	if (!read_awaits(reader, address))
		return;
	task = map_get(tasks, &address, sizeof(address), sizeof(*task), NULL);
	if (old && old->wait.stack && old->hash == reader->awaits.hash) {
		*task = *old;
		return;
	}
	*task = (struct known_task){ reader->awaits.hash,
				     { stack_of(reader), .since_ns = time_ns, .fd = -1 } };
	if (task->wait.stack)
		describe(reader, &task->wait);
}

void asyncio_deinit(struct asyncio *asyncio)
{
	struct stack **stack;
	size_t position = 0;

	while ((stack = map_next(&asyncio->stacks, &position)))
		stack_put(*stack);
	map_clear(&asyncio->stacks);
	map_clear(&asyncio->tasks);
}

bool asyncio_read(struct asyncio *asyncio, struct task_reading *reading)
{
	static const struct task_wait raced = { &empty_stack, "", .fd = -1, .state = TASK_RACED };
	struct reader reader = { asyncio };
	struct map tasks = { 0 };
	struct known_task *task;
	size_t count, i;
	uint64_t *addresses = task_list_read(&asyncio->list, &asyncio->heap, &count);

	if (asyncio->stacks.count > MAX_STACKS)
		asyncio_deinit(asyncio);
	for (i = 0; i < count && !asyncio->heap.remote->is_lost; i++)
		read_task(&reader, &tasks, addresses[i], reading->time_ns);
	remote_forget(asyncio->heap.remote);
	for (i = 0; (task = map_next(&tasks, &i));) {
		task->is_checked = task->is_checked ||
				   (read_awaits(&reader, *(const uint64_t *)map_key(task)) &&
				    reader.awaits.hash == task->hash);
		if (!task->is_checked)
			task->wait.stack = NULL;
		reading->add(reading, task->wait.stack ? &task->wait : &raced);
	}
	map_clear(&asyncio->tasks);
	asyncio->tasks = tasks;
	map_clear(&reader.frames);
	free(addresses);
	return !asyncio->heap.remote->is_lost && (asyncio->list.set || asyncio->list.node_at);
}
