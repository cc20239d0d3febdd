// SPDX-License-Identifier: GPL-2.0
/* Where CPython has no symbol for something, this searches for an object of the right type. */
#include "symbolize/asyncio/task_list.h"

#define SEARCH_EVERY_NS (2 * NS_PER_S)
#define INTERPRETER_SIZE 9216
#define THREAD_STATE_SIZE 1536
#define TASK_SIZE 256
#define MODULE_DICT_AT 16
#define NEXT_THREAD_AT 8
/* From 3.13, _PyRuntime starts with offsets for debuggers. */
#define INTERPRETERS_OFFSET_AT 40
#define THREADS_OFFSET_AT 72
#define MAX_THREADS 1024
#define MAX_TASKS (1U << 20)

static uint64_t find_interpreter(const struct task_list *list, const struct python_heap *heap)
{
	unsigned int number = heap->version->number;

	return remote_word(
		heap->remote,
		list->state + (number < 311 ? 32 :
			       number < 313 ? 40 :
					      remote_word(heap->remote,
							  list->state + INTERPRETERS_OFFSET_AT)));
}

static uint64_t find_set(const struct task_list *list, const struct python_heap *heap)
{
	const char *name = heap->version->number < 312 ? "_all_tasks" : "_scheduled_tasks";
	uint64_t interpreter = find_interpreter(list, heap), module = 0, dict, offset;

	for (offset = 0; interpreter && offset < INTERPRETER_SIZE && !module; offset += 8) {
		dict = remote_word(heap->remote, interpreter + offset);
		if (python_has_type(heap, dict, "dict"))
			module = python_dict_find(heap, dict, "asyncio.tasks");
	}
	if (!python_has_type(heap, module, "module"))
		return 0;
	dict = remote_word(heap->remote, module + MODULE_DICT_AT);
	return python_attribute_of_type(heap, python_dict_find(heap, dict, name), "set");
}

/* The list is circular, so its first node points back at the head. */
static void find_head(struct task_list *list, const struct python_heap *heap, uint64_t thread)
{
	uint32_t head_at, node_at;
	uint64_t node;

	for (head_at = 0; head_at < THREAD_STATE_SIZE && !list->node_at; head_at += 8) {
		node = remote_word(heap->remote, thread + head_at);
		if (node <= UINT16_MAX || remote_word(heap->remote, node + 8) != thread + head_at)
			continue;
		for (node_at = 16; node_at < TASK_SIZE && !list->node_at; node_at += 8) {
			list->head_at = head_at;
			list->node_at = python_has_type(heap, node - node_at, "*Task") ? node_at :
											 0;
		}
	}
}

/* A node that has been taken off the list ends the walk. */
static uint64_t *read_lists(struct task_list *list, const struct python_heap *heap, bool may_search,
			    size_t *count)
{
	struct remote *remote = heap->remote;
	uint64_t thread = remote_word(remote,
				      find_interpreter(list, heap) +
					      remote_word(remote, list->state + THREADS_OFFSET_AT));
	uint64_t *tasks = NULL, node, last;
	size_t left = MAX_THREADS;

	for (; thread && left--; thread = remote_word(remote, thread + NEXT_THREAD_AT)) {
		if (may_search)
			find_head(list, heap, thread);
		for (last = thread + list->head_at; list->node_at && *count < MAX_TASKS;
		     last = node) {
			node = remote_word(remote, last);
			if (node == thread + list->head_at || remote_word(remote, node + 8) != last)
				break;
			*APPEND(tasks, *count) = node - list->node_at;
		}
	}
	return tasks;
}

uint64_t *task_list_read(struct task_list *list, const struct python_heap *heap, size_t *count)
{
	bool may_search = !list->set && !list->node_at &&
			  (!list->searched_ns || now_ns() - list->searched_ns > SEARCH_EVERY_NS);

	*count = 0;
	if (may_search)
		list->searched_ns = now_ns();
	if (heap->version->number >= 314)
		return read_lists(list, heap, may_search, count);
	if (may_search)
		list->set = find_set(list, heap);
	return list->set ? python_weak_members(heap, list->set, count) : NULL;
}
