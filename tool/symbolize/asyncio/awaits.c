// SPDX-License-Identifier: GPL-2.0
/* What a suspended coroutine awaits is on top of its frame's stack of values. */
#include "symbolize/asyncio/awaits.h"

#define TASK_SIZE 256
#define MAX_HASHED_WORDS 64
#define SUSPENDED 0xff
#define TAG_BITS 3ULL

struct coroutine {
	uint64_t frame, variables, top; /* the last is just past the values */
};

/* Up to 3.10 a frame is an object of its own. */
static bool read_old(struct coroutine *out, const struct python_heap *heap, uint64_t coroutine)
{
	struct remote *remote = heap->remote;
	uint64_t frame = remote_word(remote, coroutine + 16);

	if (heap->version->number < 310) {
		*out = (struct coroutine){ frame, frame + 360, remote_word(remote, frame + 72) };
		return frame && out->top && (int32_t)remote_number(remote, frame + 104, 4) >= 0;
	}
	*out = (struct coroutine){ frame, frame + 352,
				   remote_word(remote, frame + 64) +
					   8 * remote_number(remote, frame + 80, 4) };
	return frame && remote_number(remote, frame + 108, 1) == SUSPENDED;
}

static bool read_coroutine(struct coroutine *out, const struct python_heap *heap,
			   uint64_t coroutine)
{
	unsigned int number = heap->version->number;
	uint64_t frame = coroutine + (number == 311 ? 80 : 72);
	struct remote *remote = heap->remote;

	if (number < 311)
		return read_old(out, heap, coroutine);
	if (number < 314)
		*out = (struct coroutine){ frame, frame + 72,
					   frame + 72 + 8 * remote_number(remote, frame + 64, 4) };
	else
		*out = (struct coroutine){ frame, frame + 80, remote_word(remote, frame + 64) };
	return remote_number(remote, frame - 5, 1) == SUSPENDED;
}

static void add_to_hash(struct awaits *awaits, uint64_t word)
{
	awaits->hash = (awaits->hash ^ word) * 0x9e3779b97f4a7c15ULL;
	awaits->hash ^= awaits->hash >> 29;
}

/* Addresses are soon used again, but no two tasks have one number. It is a text, or from 3.12 an int. */
static void hash_name(struct awaits *awaits, const struct python_heap *heap, uint64_t name)
{
	const struct offcpu_walk_string *layout = &heap->version->walk.text;
	char text[32], *letter = text;

	if (python_has_type(heap, name, "int"))
		add_to_hash(awaits, remote_number(heap->remote, name + 24, 4));
	else
		for (remote_string(heap->remote, name + layout->data, text, sizeof(text)); *letter;)
			add_to_hash(awaits, (unsigned char)*letter++);
}

/* Returns what the coroutine awaits. */
static uint64_t add_await(struct awaits *awaits, const struct python_heap *heap,
			  const struct coroutine *coroutine)
{
	const struct offcpu_walk *walk = &heap->version->walk;
	struct await *await = &awaits->items[awaits->count++];
	struct remote *remote = heap->remote;
	uint64_t address = coroutine->top;
	size_t i;

	*await =
		(struct await){ coroutine->frame,
				remote_word(remote, coroutine->frame + walk->frame.code),
				remote_number(remote, coroutine->frame + walk->frame.position, 4) };
	add_to_hash(awaits, await->code);
	add_to_hash(awaits, await->position);
	for (i = 0; i < MAX_HASHED_WORDS && address > coroutine->variables; i++)
		add_to_hash(awaits, remote_word(remote, address -= 8));
	for (i = 0; i < ARRAY_SIZE(awaits->arguments); i++)
		awaits->arguments[i] = remote_word(remote, coroutine->variables + 8 * i) &
				       ~TAG_BITS;
	return remote_word(remote, coroutine->top - 8) & ~TAG_BITS;
}

static bool is_coroutine(const struct python_heap *heap, uint64_t object)
{
	return python_has_type(heap, object, "coroutine");
}

/* A task has the future that it waits for just before its coroutine, and its name just after. */
bool awaits_read(struct awaits *awaits, const struct python_heap *heap, uint64_t task,
		 uint32_t *coroutine_at)
{
	struct remote *remote = heap->remote;
	struct coroutine coroutine;
	uint64_t next;
	uint32_t at;

	if (!python_has_type(heap, task, "*Task"))
		return false;
	for (at = 16; !*coroutine_at && at < TASK_SIZE; at += 8)
		*coroutine_at = is_coroutine(heap, remote_word(remote, task + at)) ? at : 0;
	if (!*coroutine_at)
		return false;
	awaits->count = 0;
	awaits->hash = awaits->future = remote_word(remote, task + *coroutine_at - 8);
	hash_name(awaits, heap, remote_word(remote, task + *coroutine_at + 8));
	for (next = remote_word(remote, task + *coroutine_at);
	     is_coroutine(heap, next) && awaits->count < MAX_AWAITS;) {
		if (!read_coroutine(&coroutine, heap, next) || coroutine.top <= coroutine.variables)
			return false;
		next = add_await(awaits, heap, &coroutine);
	}
	/* Anything else, such as an asynchronous generator, hides the rest. */
	awaits->is_cut = awaits->future && !python_has_type(heap, next, "_asyncio.FutureIter");
	return awaits->count;
}
