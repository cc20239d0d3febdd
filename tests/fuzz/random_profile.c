// SPDX-License-Identifier: GPL-2.0
/* Every field gets values of all sizes, and every text some that need escaping. */
#include "model/histogram.h"
#include "random_profile.h"
#include "target.h"
#include "util/map.h"

#define NR_THREADS 3
#define NR_STACKS 5
#define MAX_DEPTH 5

struct generator {
	uint64_t state;
	struct profile profile;
	struct thread_totals threads[NR_THREADS];
	struct stack *stacks[NR_STACKS];
	struct traffic traffic; /* these two are of the last event */
	struct request request;
	struct disk_turn disk;
};

#define PEER "tcp 10.0.0.5:80"

static bool flip(struct generator *generator)
{
	return chance(&generator->state, 2);
}

/* Of up to so many bits, and as likely to be short as long. */
static uint64_t number(struct generator *generator, unsigned int bits)
{
	uint64_t value = chance(&generator->state, UINT64_MAX) >> (64 - bits);

	return value >> chance(&generator->state, bits);
}

static const char *text(struct generator *generator)
{
	static const char *const strings[] = {
		"main", "db", "ep_poll", "futex",	  "vfs_fsync", "/lib/libc.so.6",
		"/a/b", "",   "a;b 1",	 "</script>\"\\", "#\n\033",   "\xff\xe6\x97\xa5",
	};

	return intern(strings[chance(&generator->state, ARRAY_SIZE(strings))]);
}

static const char *text_or_null(struct generator *generator)
{
	return flip(generator) ? text(generator) : NULL;
}

static struct stack *random_stack(struct generator *generator)
{
	size_t count = chance(&generator->state, MAX_DEPTH + 1), i;
	struct frame frames[MAX_DEPTH] = { { 0 } };

	for (i = 0; i < count; i++) {
		frames[i].address = number(generator, 64);
		frames[i].offset = number(generator, 16);
		frames[i].name = text(generator);
		frames[i].dso = text(generator);
		frames[i].build_id = text_or_null(generator);
		frames[i].file = text_or_null(generator);
		frames[i].line = number(generator, 32);
		frames[i].has_symbol = flip(generator);
		frames[i].inlined = flip(generator);
	}
	return stack_create(frames, count,
			    flip(generator) ? NOT_TRUNCATED :
					      chance(&generator->state, NR_TRUNCATIONS));
}

static struct stack *any_stack(struct generator *generator)
{
	return generator->stacks[chance(&generator->state, NR_STACKS)];
}

static struct thread_totals *any_thread(struct generator *generator)
{
	return &generator->threads[chance(&generator->state, NR_THREADS)];
}

static void random_start(struct generator *generator)
{
	struct profile_start *start = &generator->profile.start;

	start->time_ns = NS_PER_S + number(generator, 50);
	start->realtime_ns = 1772373600 * NS_PER_S + number(generator, 40);
	start->host = text(generator);
	start->kernel = text(generator);
	start->boot = text(generator);
	start->user_walk = text(generator);
	start->period_ns = number(generator, 24);
	start->has_waker_stacks = flip(generator);
	start->has_parallelism = flip(generator);
	start->has_objects = flip(generator);
	start->system_wide = flip(generator);
	if (flip(generator))
		labels_set(&start->labels, intern("zone"), text(generator));
}

static void random_ending(struct generator *generator, struct event *event)
{
	size_t side, i;

	event->has_waker = flip(generator);
	if (event->has_waker) {
		event->waker.kind = chance(&generator->state, OFFCPU_WAKER_HARDIRQ + 1);
		event->waker.time_ns = event->time_ns -
				       chance(&generator->state, event->duration_ns);
		event->waker.task = any_thread(generator)->task;
		event->waker.kernel = flip(generator) ? any_stack(generator) : NULL;
		event->waker.user = event->waker.kernel ? any_stack(generator) : NULL;
	} else if (flip(generator)) {
		event->preemptor = any_thread(generator)->task;
	}
	for (side = 0; side < 2; side++) {
		event->context[side].known = number(generator, OFFCPU_NR_CONTEXTS);
		for (i = 0; i < OFFCPU_NR_CONTEXTS; i++)
			if (event->context[side].known >> i & 1)
				event->context[side].values[i] = number(generator, 32);
	}
}

static void random_identity(struct generator *generator, struct identity *identity)
{
	size_t i;

	identity->kind = chance(&generator->state, NR_IDENTITY_KINDS);
	if (identity->kind == IDENTITY_INODE) {
		identity->inode.number = number(generator, 64);
		identity->inode.device = number(generator, 32);
	} else if (identity->kind == IDENTITY_ADDRESS) {
		identity->address = number(generator, 64);
	}
	for (i = 0; identity->kind == IDENTITY_ENDS && i < sizeof(identity->ends); i++)
		((uint8_t *)identity->ends)[i] = number(generator, 8);
}

static void random_wait(struct generator *generator, struct event *event)
{
	event->state = chance(&generator->state, OFFCPU_NR_STATES);
	event->duration_ns = 1 + chance(&generator->state,
					event->time_ns - generator->profile.start.time_ns);
	event->sampled = flip(generator);
	event->weight_ns = event->duration_ns + (event->sampled ? number(generator, 24) : 0);
	event->sleep_ns = chance(&generator->state, event->weight_ns + 1);
	event->trimmed_ns = flip(generator) ? 0 : number(generator, 8);
	event->open_start = flip(generator);
	event->open_end = flip(generator);
	event->throttled = flip(generator);
	event->timed_out = flip(generator);
	event->age_ns = event->open_start ? number(generator, 40) : 0;
	event->syscall = text_or_null(generator);
	event->futex = flip(generator) ? number(generator, 64) : 0;
	event->object.name = text_or_null(generator);
	event->object.kind = text_or_null(generator);
	event->object.device = text_or_null(generator);
	random_identity(generator, &event->object.identity);
	event->evidence = text_or_null(generator);
	event->memory_limit = text_or_null(generator);
	event->cpu_limit = text_or_null(generator);
	if (flip(generator)) {
		event->holder = any_thread(generator)->task;
		event->needs_holder = flip(generator);
	}
	random_ending(generator, event);
}

static void random_event(struct generator *generator, struct event *event)
{
	struct thread_totals *thread = any_thread(generator);

	event->actor = thread->actor;
	event->task = thread->task;
	event->kernel_thread = thread->kernel_thread;
	event->process = text(generator);
	event->cgroup = text_or_null(generator);
	event->cpu = number(generator, 10);
	event->kernel = any_stack(generator);
	event->user = any_stack(generator);
	if (!chance(&generator->state, 4)) {
		event->kind = KIND_SAMPLE;
		event->weight_ns = 1 + number(generator, 24);
		event->parallelism = number(generator, 4);
		return;
	}
	random_wait(generator, event);
	thread->totals.sleep_ns += event->sleep_ns;
	thread->totals.runq_ns += event->weight_ns - event->sleep_ns;
	thread->totals.waits++;
}

static void finish_thread(struct generator *generator, struct offcpu_totals *totals)
{
	totals->oncpu_ns = number(generator, 40);
	totals->dropped_ns = number(generator, 20);
	totals->filtered_ns = totals->dropped_ns + number(generator, 20);
	totals->lost_ns = number(generator, 20);
	totals->sleep_ns += totals->filtered_ns + totals->lost_ns;
	totals->traced_ns = totals->oncpu_ns + totals->sleep_ns + totals->runq_ns;
}

static void random_end(struct generator *generator, struct profile_end *end)
{
	end->lost = number(generator, 20);
	end->lost_ns = number(generator, 40);
	end->lost_samples = number(generator, 20);
	end->threshold_ns = number(generator, 30);
	end->max_threshold_ns = end->threshold_ns + number(generator, 30);
	end->untracked_threads = number(generator, 4);
}

/* An event that only chains need. */
static void give_role(struct generator *generator, struct event *event)
{
	static const enum event_kind others[] = { KIND_WAITING, KIND_INSTANT, KIND_BIRTH,
						  KIND_EXEC };

	if (event->kind == KIND_SAMPLE) {
		event->kind = KIND_RUNNING;
		event->ran_on_ns = number(generator, 30);
	} else {
		event->kind = others[chance(&generator->state, ARRAY_SIZE(others))];
	}
	event->command = text_or_null(generator);
	if (event->kind == KIND_BIRTH) {
		event->has_waker = true;
		event->waker = (struct waker){ OFFCPU_WAKER_TASK, event->time_ns,
					       any_thread(generator)->task };
	}
}

static void make_sum(struct generator *generator, struct event *event)
{
	uint64_t runq_ns = event->weight_ns - event->sleep_ns;

	event->kind = KIND_SUM;
	event->sum = (struct event_sum){ event->duration_ns, flip(generator) };
	if (!event->sum.is_proven)
		return;
	event->sum.longest_sleep = (struct longest){
		min_u64(event->sleep_ns, event->sum.span_ns / 2), event->sum.span_ns / 3
	};
	event->sum.longest_runq = (struct longest){ min_u64(runq_ns, event->sum.span_ns / 4),
						    event->sum.span_ns / 5 };
}

static void random_traffic(struct generator *generator, struct endpoint endpoint)
{
	struct traffic *traffic = &generator->traffic;
	size_t i;

	*traffic = (struct traffic){ endpoint, number(generator, 30) };
	traffic->counts = (struct traffic_counts){
		.answered = chance(&generator->state, MAX_TRAFFIC_LENGTHS + 1),
		.total_ns = number(generator, 40),
		.queued_ns = number(generator, 40),
		.opening = number(generator, 4),
		.irregular = flip(generator) ? 0 : number(generator, 4),
		.abandoned = number(generator, 4),
		.open = number(generator, 4),
		.missed = number(generator, 4),
	};
	traffic->counts.overflows = chance(&generator->state, 8) ? 0 : number(generator, 8);
	traffic->max_ns = traffic->counts.total_ns / 2;
	for (i = 0; i < traffic->counts.answered; i++)
		traffic->lengths[i] = histogram_code_of(number(generator, 34));
}

static void random_request(struct generator *generator, struct endpoint listener, uint64_t most_ns)
{
	const struct task *writer = &any_thread(generator)->task;
	struct request *request = &generator->request;
	uint64_t ns = chance(&generator->state, most_ns);

	*request = (struct request){ listener, chance(&generator->state, REQUEST_OPEN + 1),
				     chance(&generator->state, most_ns - ns), ns };
	request->answer_ns = flip(generator) ? ns : chance(&generator->state, ns + 1);
	request->shared_ns = chance(&generator->state, request->answer_ns + 1);
	request->read_ns = flip(generator) ? request->shared_ns : request->shared_ns / 2;
	request->writer_pid = writer->pid;
	request->writer_tid = writer->tid;
	request->is_sent_alone = flip(generator);
	request->peer = flip(generator) ? intern(PEER) : text_or_null(generator);
	request->call_begin_ns = request->peer ? ns / 3 : 0;
	request->call_end_ns = request->peer ? ns / 2 : 0;
	if (request->peer) {
		request->callee_pid = generator->threads->task.pid;
		request->callee_tid = generator->threads->task.tid;
		request->is_callee_shared = flip(generator);
	}
}

/* Few keys and ports, so that calls meet their waits and their requests. */
static struct transport random_transport(struct generator *generator, bool is_call)
{
	struct transport transport = { .address = is_call ? NULL : intern(PEER) };

	transport.key = number(generator, 2);
	transport.local_port = number(generator, 1);
	transport.retransmits = number(generator, 2);
	transport.resent_us = number(generator, 24);
	transport.blocked_us = number(generator, 24);
	transport.sent_us = number(generator, 24);
	transport.ack_us = number(generator, 24);
	transport.least_rtt_us = number(generator, 24);
	transport.is_connect = !chance(&generator->state, 4);
	transport.is_resending = !chance(&generator->state, 4);
	return transport;
}

static void make_wait_for_peer(struct generator *generator, struct event *event)
{
	event->object = (struct object){ intern(PEER), intern("socket"), NULL, { IDENTITY_ENDS } };
	event->object.identity.ends[0].port = number(generator, 1);
	event->evidence = intern(EVIDENCE_ANSWER);
	if (event->open_end)
		event->network = network_part_name(chance(&generator->state, NR_NETWORK_PARTS));
}

/* Few services, so that their traffic and their requests meet. */
static void make_requests(struct generator *generator, struct event *event)
{
	struct endpoint endpoint = { intern(flip(generator) ? "tcp :80" : "unix \033</b>\xff"),
				     .is_peer = !chance(&generator->state, 4),
				     .hides_queue = flip(generator) };

	if (flip(generator))
		endpoint = (struct endpoint){ intern(PEER), .is_peer = true };
	*event = (struct event){ .kind = flip(generator) ? KIND_TRAFFIC : KIND_REQUEST,
				 .time_ns = event->time_ns,
				 .actor = event->actor,
				 .task = event->task,
				 .process = generator->threads->task.comm,
				 .kernel = &empty_stack,
				 .user = &empty_stack,
				 .sampled = true };
	if (event->kind == KIND_TRAFFIC) {
		random_traffic(generator, endpoint);
		event->traffic = &generator->traffic;
	} else {
		random_request(generator, endpoint,
			       event->time_ns - generator->profile.start.time_ns);
		if (flip(generator))
			generator->request.transport = random_transport(generator,
									endpoint.is_peer);
		event->request = &generator->request;
	}
}

static void make_disk_turn(struct generator *generator, struct event *event)
{
	*event = (struct event){ .kind = KIND_DISK,
				 .time_ns = event->time_ns,
				 .actor = event->actor,
				 .task = event->task,
				 .process = event->process,
				 .kernel = &empty_stack,
				 .user = &empty_stack,
				 .disk = &generator->disk,
				 .object.name = text_or_null(generator),
				 .sampled = true };
	generator->disk = (struct disk_turn){ intern("vda"), intern(" vda ") };
	generator->disk.served_ns = number(generator, 34);
	generator->disk.latency_ns = number(generator, 34);
	generator->disk.flags = number(generator, 5);
	generator->disk.load.requests = number(generator, 8);
	generator->disk.load.bytes = number(generator, 30);
	generator->disk.load.latency_ns = number(generator, 34);
	generator->disk.load.busy_ns = number(generator, 34);
}

static void add_for_chains(struct generator *generator, struct event *event)
{
	if (event->has_waker && flip(generator))
		event->waker.sender = any_thread(generator)->task;
	event->serves = flip(generator);
	event->in_request = event->serves && flip(generator);
	if (event->kind == KIND_WAIT && flip(generator))
		make_wait_for_peer(generator, event);
	if (!chance(&generator->state, 4))
		make_requests(generator, event);
	else if (!chance(&generator->state, 8))
		make_disk_turn(generator, event);
	else if (flip(generator))
		give_role(generator, event);
	else if (event->sampled && !event_is_on_cpu(event) && flip(generator))
		make_sum(generator, event);
}

static void make_profile(uint64_t seed, size_t nr_events, bool has_chains, struct sink *sink)
{
	struct generator generator = { .state = seed };
	struct profile_end end = { 0 };
	struct event event;
	uint64_t now;
	size_t i;

	random_start(&generator);
	generator.profile.start.has_chains = has_chains;
	generator.profile.start.job_pid = has_chains && flip(&generator) ? 10 : 0;
	for (i = 0; i < NR_STACKS; i++)
		generator.stacks[i] = random_stack(&generator);
	for (i = 0; i < NR_THREADS; i++) {
		generator.threads[i].task = (struct task){ 10 + i / 2 * 2, 10 + i,
							   text(&generator) };
		generator.threads[i].actor = actors_get(&generator.profile.actors, 0, 10 + i);
		generator.threads[i].kernel_thread = flip(&generator);
	}
	sink->start(sink, &generator.profile);
	for (now = generator.profile.start.time_ns + NS_PER_MS, i = 0; i < nr_events; i++) {
		now += number(&generator, 32);
		event = (struct event){ .time_ns = now };
		random_event(&generator, &event);
		if (has_chains)
			add_for_chains(&generator, &event);
		sink->event(sink, &event);
	}
	for (i = 0; i < NR_THREADS; i++) {
		finish_thread(&generator, &generator.threads[i].totals);
		sink->thread(sink, &generator.threads[i]);
	}
	end.duration_ns = now - generator.profile.start.time_ns;
	random_end(&generator, &end);
	sink->end(sink, &end);
	profile_deinit(&generator.profile);
	for (i = 0; i < NR_STACKS; i++)
		stack_put(generator.stacks[i]);
}

void random_profile(uint64_t seed, size_t nr_events, struct sink *sink)
{
	make_profile(seed, nr_events, false, sink);
}

void random_chains(uint64_t seed, size_t nr_events, struct sink *sink)
{
	make_profile(seed, nr_events, true, sink);
}
