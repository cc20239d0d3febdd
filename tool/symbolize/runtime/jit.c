// SPDX-License-Identifier: GPL-2.0
/* Each runtime numbers its own calls. The bits above the number hold the runtime's position in the list. */
#include "symbolize/runtime/jit.h"

static bool is_number(uint64_t call)
{
	return (call & (CALL_EXACT | CALL_RUNTIME)) == CALL_RUNTIME;
}

struct runtime *jit_link(struct runtime *const *runtimes, size_t count)
{
	struct runtime *first = NULL;

	while (count--) {
		if (!runtimes[count] || !runtimes[count]->type->jit)
			continue;
		runtimes[count]->next_jit = first;
		first = runtimes[count];
	}
	return first;
}

void jit_set_time(struct runtime *first, uint64_t round, uint64_t time_ns)
{
	for (; first; first = first->next_jit) {
		remote_set_round(&first->remote, round);
		first->time_ns = time_ns;
	}
}

/* A runtime that is not ready fails on any code, so the others are still asked. */
enum runtime_step jit_step(struct runtime *first, struct walk *walk, uint64_t *call)
{
	enum truncation truncation = walk->truncation;
	enum runtime_step result, failure = STEP_NOT_MINE;
	uint64_t tag = 0, before = *call, pc = walk->frame.pc;
	struct runtime *runtime;

	for (runtime = first; runtime; runtime = runtime->next_jit, tag += JIT_NUMBERS) {
		result = runtime->type->jit->step(runtime, walk, call);
		if (result == STEP_DONE)
			walk->truncation = truncation;
		if (*call != before && is_number(*call))
			*call |= tag;
		if (result == STEP_DONE || *call != before || walk->frame.pc != pc)
			return result;
		if (result == STEP_FAILED)
			failure = result;
	}
	return failure;
}

/* In the copy, the calls that have @tag lose it, and no other call can pass for one of them. */
static bool is_current_without_tag(struct runtime *runtime, const struct call_list *list,
				   uint64_t tag)
{
	struct call_list copy;
	size_t i;

	memcpy(&copy, list, call_list_size(list));
	for (i = 0; i < copy.count; i++)
		copy.calls[i] ^= is_number(copy.calls[i]) ? tag : 0;
	return runtime->type->jit->is_current(runtime, &copy);
}

bool jit_is_current(struct runtime *first, const struct call_list *list)
{
	bool is_current = true;
	uint64_t tag = 0;

	for (; first; first = first->next_jit, tag += JIT_NUMBERS)
		is_current &= tag ? is_current_without_tag(first, list, tag) :
				    first->type->jit->is_current(first, list);
	return is_current;
}

bool jit_name_call(struct runtime *first, uint64_t call, struct frames *frames)
{
	uint64_t number = call & ~CALL_RUNTIME;

	if (!is_number(call))
		return false;
	for (; first && number >= JIT_NUMBERS; number -= JIT_NUMBERS)
		first = first->next_jit;
	if (first)
		first->type->jit->name_call(first, number, frames);
	return first;
}
