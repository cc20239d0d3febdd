// SPDX-License-Identifier: GPL-2.0
/* A repeat has the same addresses as its template, but other code may be mapped there by now. */
#include <stdlib.h>

#include "source/templates.h"

struct of_thread {
	struct wait_template *templates[OFFCPU_MAX_TEMPLATES];
};

static void destroy(struct wait_template *template)
{
	if (template)
		event_destroy(template->event);
	free(template);
}

void templates_add(struct templates *templates, const struct event *event,
		   const struct decoded *record, struct user_stacks *stacks)
{
	const struct process *process = processes_find(stacks->processes, event->task.pid);
	struct of_thread *thread = map_get(&templates->by_tid, &event->task.tid, sizeof(uint32_t),
					   sizeof(*thread), NULL);
	bool has_frames = record->walked.header;
	size_t size = has_frames ? sizeof(*record->header) : record->header->size;
	struct wait_template *template = xrealloc(NULL, sizeof(*template) + size);
	struct wait_template **slot = &thread->templates[*record->template % OFFCPU_MAX_TEMPLATES];

	*template = (struct wait_template){
		.number = *record->template,
		.has_frames = has_frames,
		.may_change = !has_frames && event->user != &empty_stack && stacks->last_may_change,
		.process_changes = process ? process->changes : 0,
		.cgroup = record->cgroup ? *record->cgroup : 0,
		.event = event_copy(event),
	};
	memcpy(template->record, record->header, size);
	template->event->age_ns = 0;
	/* Last, because @record may lie in it. */
	destroy(*slot);
	*slot = template;
}

struct wait_template *templates_find(const struct templates *templates, uint32_t tid,
				     uint32_t number)
{
	const struct of_thread *thread = map_find(&templates->by_tid, &tid, sizeof(tid));
	struct wait_template *template = thread ? thread->templates[number % OFFCPU_MAX_TEMPLATES] :
						  NULL;

	return template && template->number == number ? template : NULL;
}

static void release(struct of_thread *thread)
{
	size_t i;

	for (i = 0; i < OFFCPU_MAX_TEMPLATES; i++)
		destroy(thread->templates[i]);
}

static const struct offcpu_record *header_of(const struct wait_template *template)
{
	return (const void *)template->record;
}

static bool has_any_after(const struct of_thread *thread, uint64_t time_ns)
{
	size_t i;

	for (i = 0; i < OFFCPU_MAX_TEMPLATES; i++)
		if (thread->templates[i] && header_of(thread->templates[i])->time_ns > time_ns)
			return true;
	return false;
}

void templates_forget_thread(struct templates *templates, uint32_t tid, uint64_t end_ns)
{
	struct of_thread *thread = map_find(&templates->by_tid, &tid, sizeof(tid));

	if (!thread || has_any_after(thread, end_ns))
		return;
	release(thread);
	map_remove(&templates->by_tid, thread);
}

void templates_deinit(struct templates *templates)
{
	struct of_thread *thread;
	size_t position = 0;

	while ((thread = map_next(&templates->by_tid, &position)))
		release(thread);
	map_clear(&templates->by_tid);
}

static bool has_same_mappings(const struct wait_template *template,
			      const struct processes *processes, const struct process *process)
{
	return process && process->changes == template->process_changes &&
	       process->gaps == processes->gaps;
}

bool template_is_current(const struct wait_template *template, struct processes *processes)
{
	if (template->event->user == &empty_stack && !template->event->futex)
		return true;
	return !template->may_change &&
	       has_same_mappings(template, processes,
				 processes_find(processes, template->event->task.pid));
}

/* This cannot fail, because the same record was decoded before. */
static void decode_again(const struct wait_template *template, struct decoded *whole)
{
	decode(whole, header_of(template), header_of(template)->size);
}

void template_expand(struct wait_template *template, const struct decoded *repeat,
		     struct decoded *whole)
{
	struct offcpu_record *header = (void *)template->record;

	header->time_ns = repeat->header->time_ns;
	header->cpu = repeat->header->cpu;
	memcpy(header + 1, &repeat->repeat->wait, sizeof(struct offcpu_wait));
	decode_again(template, whole);
	whole->age_ns = NULL;
	if (whole->waker)
		((struct offcpu_waker *)whole->waker)->time_ns = repeat->repeat->woken_ns;
}

/* Whether a frame lies in a file that was mapped between two times of the real-time clock. */
static bool has_code_from(const struct stack *stack, const struct process *process,
			  uint64_t after_ns, uint64_t until_ns)
{
	const struct mapping *mapping;
	size_t i;

	for (i = 0; i < stack->count; i++) {
		mapping = process_mapping(process, stack->frames[i].address);
		/* A JIT's mapping is reported anew whenever it grows. */
		if (mapping && mapping->binary && mapping->realtime_ns > after_ns &&
		    mapping->realtime_ns <= until_ns)
			return true;
	}
	return false;
}

/* A JIT may have named its code since, but it may also have put other code there. */
static bool only_adds_to(const struct stack *anew, const struct stack *old)
{
	size_t i;

	for (i = 0; i < old->count; i++)
		if (i == anew->count ||
		    (old->frames[i].has_symbol && old->frames[i].name != anew->frames[i].name))
			return false;
	return true;
}

/* If other code has come meanwhile, nothing shows how many of the waits were in which. */
struct stack *template_user_stack(const struct wait_template *template, struct user_stacks *stacks,
				  uint64_t last_ns, bool may_look_again)
{
	const struct event *event = template->event;
	const struct process *process = processes_find(stacks->processes, event->task.pid);
	uint64_t offset_ns = stacks->processes->realtime_offset_ns;
	uint64_t first_ns = event->time_ns + offset_ns;
	struct decoded whole;
	struct stack *anew;

	if (!process)
		return stack_get(event->user);
	if (process->changes != template->process_changes &&
	    has_code_from(event->user, process, first_ns, last_ns + offset_ns))
		return stack_create(NULL, 0, TRUNCATED_UNMAPPED);
	if (!may_look_again || !template->may_change ||
	    process->exec_id != header_of(template)->image ||
	    (!event->user->truncation && !has_same_mappings(template, stacks->processes, process)))
		return stack_get(event->user);
	decode_again(template, &whole);
	anew = user_stack(stacks, &whole);
	if (!only_adds_to(anew, event->user) || has_code_from(anew, process, first_ns, UINT64_MAX))
		return stack_get(event->user);
	return stack_get(anew);
}
