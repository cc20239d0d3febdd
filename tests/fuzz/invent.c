// SPDX-License-Identifier: GPL-2.0
/* Every field gets values of all sizes, and every text some that need escaping. */
#include "invent.h"
#include "target.h"
#include "util/map.h"

#define NR_THREADS 3
#define NR_STACKS 5
#define MAX_DEPTH 5

struct inventor {
	uint64_t state;
	struct profile_start start;
	struct thread_totals threads[NR_THREADS];
	struct stack *stacks[NR_STACKS];
};

static bool flip(struct inventor *inventor)
{
	return chance(&inventor->state, 2);
}

/* Of up to so many bits, and as likely to be short as long. */
static uint64_t number(struct inventor *inventor, unsigned int bits)
{
	uint64_t value = chance(&inventor->state, UINT64_MAX) >> (64 - bits);

	return value >> chance(&inventor->state, bits);
}

static const char *text(struct inventor *inventor)
{
	static const char *const texts[] = {
		"main", "db", "ep_poll", "futex",	  "vfs_fsync", "/lib/libc.so.6",
		"/a/b", "",   "a;b 1",	 "</script>\"\\", "#\n\033",   "\xff\xe6\x97\xa5",
	};

	return intern(texts[chance(&inventor->state, ARRAY_SIZE(texts))]);
}

static const char *text_or_null(struct inventor *inventor)
{
	return flip(inventor) ? text(inventor) : NULL;
}

static struct stack *invent_stack(struct inventor *inventor)
{
	size_t count = chance(&inventor->state, MAX_DEPTH + 1), i;
	struct frame frames[MAX_DEPTH] = { { 0 } };

	for (i = 0; i < count; i++) {
		frames[i].address = number(inventor, 64);
		frames[i].offset = number(inventor, 16);
		frames[i].name = text(inventor);
		frames[i].dso = text(inventor);
		frames[i].build_id = text_or_null(inventor);
		frames[i].file = text_or_null(inventor);
		frames[i].line = number(inventor, 32);
		frames[i].has_symbol = flip(inventor);
		frames[i].inlined = flip(inventor);
	}
	return stack_create(frames, count,
			    flip(inventor) ? CUT_NONE : chance(&inventor->state, NR_CUTS));
}

static struct stack *any_stack(struct inventor *inventor)
{
	return inventor->stacks[chance(&inventor->state, NR_STACKS)];
}

static struct thread_totals *any_thread(struct inventor *inventor)
{
	return &inventor->threads[chance(&inventor->state, NR_THREADS)];
}

static void invent_start(struct inventor *inventor)
{
	struct profile_start *start = &inventor->start;

	start->time_ns = NS_PER_S + number(inventor, 50);
	start->realtime_ns = 1772373600 * NS_PER_S + number(inventor, 40);
	start->host = text(inventor);
	start->kernel = text(inventor);
	start->boot = text(inventor);
	start->user_walk = text(inventor);
	start->period_ns = number(inventor, 24);
	start->has_waker_stacks = flip(inventor);
	start->has_parallelism = flip(inventor);
	start->system_wide = flip(inventor);
	if (flip(inventor))
		labels_set(&start->labels, intern("zone"), text(inventor));
}

static void invent_ending(struct inventor *inventor, struct event *event)
{
	size_t side, i;

	event->has_waker = flip(inventor);
	if (event->has_waker) {
		event->waker.kind = chance(&inventor->state, OFFCPU_WAKER_HARDIRQ + 1);
		event->waker.time_ns = event->time_ns -
				       chance(&inventor->state, event->duration_ns);
		event->waker.task = any_thread(inventor)->task;
		event->waker.kernel = flip(inventor) ? any_stack(inventor) : NULL;
		event->waker.user = event->waker.kernel ? any_stack(inventor) : NULL;
	} else if (flip(inventor)) {
		event->preemptor = any_thread(inventor)->task;
	}
	for (side = 0; side < 2; side++) {
		event->context[side].known = number(inventor, OFFCPU_NR_CONTEXTS);
		for (i = 0; i < OFFCPU_NR_CONTEXTS; i++)
			if (event->context[side].known >> i & 1)
				event->context[side].values[i] = number(inventor, 32);
	}
}

static void invent_wait(struct inventor *inventor, struct event *event)
{
	event->state = chance(&inventor->state, OFFCPU_NR_STATES);
	event->duration_ns = 1 + chance(&inventor->state, event->time_ns - inventor->start.time_ns);
	event->sampled = flip(inventor);
	event->weight_ns = event->duration_ns + (event->sampled ? number(inventor, 24) : 0);
	event->sleep_ns = chance(&inventor->state, event->weight_ns + 1);
	event->trimmed_ns = flip(inventor) ? 0 : number(inventor, 8);
	event->open_start = flip(inventor);
	event->open_end = flip(inventor);
	event->throttled = flip(inventor);
	event->age_ns = event->open_start ? number(inventor, 40) : 0;
	event->syscall = text_or_null(inventor);
	event->futex = flip(inventor) ? number(inventor, 64) : 0;
	invent_ending(inventor, event);
}

static void invent_event(struct inventor *inventor, struct event *event)
{
	struct thread_totals *thread = any_thread(inventor);

	event->task = thread->task;
	event->kernel_thread = thread->kernel_thread;
	event->process = text(inventor);
	event->cgroup = text_or_null(inventor);
	event->cpu = number(inventor, 10);
	event->kernel = any_stack(inventor);
	event->user = any_stack(inventor);
	event->on_cpu = !chance(&inventor->state, 4);
	if (event->on_cpu) {
		event->weight_ns = 1 + number(inventor, 24);
		event->parallelism = number(inventor, 4);
		return;
	}
	invent_wait(inventor, event);
	thread->totals.sleep_ns += event->sleep_ns;
	thread->totals.runq_ns += event->weight_ns - event->sleep_ns;
	thread->totals.waits++;
}

static void finish_thread(struct inventor *inventor, struct offcpu_totals *totals)
{
	totals->oncpu_ns = number(inventor, 40);
	totals->dropped_ns = number(inventor, 20);
	totals->filtered_ns = totals->dropped_ns + number(inventor, 20);
	totals->lost_ns = number(inventor, 20);
	totals->sleep_ns += totals->filtered_ns + totals->lost_ns;
	totals->traced_ns = totals->oncpu_ns + totals->sleep_ns + totals->runq_ns;
}

static void invent_end(struct inventor *inventor, struct profile_end *end)
{
	end->lost = number(inventor, 20);
	end->lost_ns = number(inventor, 40);
	end->lost_samples = number(inventor, 20);
	end->threshold_ns = number(inventor, 30);
	end->max_threshold_ns = end->threshold_ns + number(inventor, 30);
	end->untracked_threads = number(inventor, 4);
}

void invent_profile(uint64_t seed, size_t nr_events, struct sink *sink)
{
	struct inventor inventor = { .state = seed };
	struct profile_end end = { 0 };
	struct event event;
	uint64_t now;
	size_t i;

	invent_start(&inventor);
	for (i = 0; i < NR_STACKS; i++)
		inventor.stacks[i] = invent_stack(&inventor);
	for (i = 0; i < NR_THREADS; i++) {
		inventor.threads[i].task = (struct task){ 10 + i / 2 * 2, 10 + i, text(&inventor) };
		inventor.threads[i].kernel_thread = flip(&inventor);
	}
	sink->start(sink, &inventor.start);
	for (now = inventor.start.time_ns + NS_PER_MS, i = 0; i < nr_events; i++) {
		now += number(&inventor, 32);
		event = (struct event){ .time_ns = now };
		invent_event(&inventor, &event);
		sink->event(sink, &event);
	}
	for (i = 0; i < NR_THREADS; i++) {
		finish_thread(&inventor, &inventor.threads[i].totals);
		sink->thread(sink, &inventor.threads[i]);
	}
	end.duration_ns = now - inventor.start.time_ns;
	invent_end(&inventor, &end);
	sink->end(sink, &end);
	for (i = 0; i < NR_STACKS; i++)
		stack_release(inventor.stacks[i]);
}
