// SPDX-License-Identifier: GPL-2.0
/*
 * Go's goroutines, read while the program runs. A reading takes the g of each. For one that has changed it
 * takes the stack, and then the g again. The runtime counts each time that a goroutine stops running, so if that
 * count and the registers are as before, the stack is that of one wait.
 */
#include <stdlib.h>

#include "symbolize/go/layout.h"
#include "symbolize/go/sites.h"

#define MAX_GOROUTINES (1U << 20)
#define MAX_STACK (16U << 10)
#define MAX_SITES 16384
#define BATCH 256
/* Neighbours that are at most this far apart are read as one part. */
#define MAX_GAP 512
/* The frames that park a goroutine lie within these. */
#define PARK_WORDS 32
/* A program that has only just been executed has not set its runtime up. */
#define MAX_TRIES 10

#define STATUS_SCANNED 0x1000
enum {
	STATUS_RUNNABLE = 1,
	STATUS_SYSCALL = 3,
	STATUS_WAITING = 4,
	STATUS_PREEMPTED = 9,
};

/* What tells one stop of a goroutine from the next. */
struct stop {
	uint64_t id, sp, pc, stack_top;
	uint32_t status;
	uint16_t count, reason;
};

struct goroutine {
	uint64_t address; /* of its g; first, for by_first_u64() */
	struct stop stop;
	struct task_wait wait; /* has no stack unless it is of that stop */
};

struct go {
	struct runtime runtime;
	struct go_layout layout;
	bool has_layout;
	unsigned int tries;
	struct go_sites sites;
	struct goroutine *all; /* by address. Go reuses a g, and never frees one. */
	size_t count;
};

static uint64_t number_in(const unsigned char *g, uint32_t offset, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, g + offset, size);
	return number;
}

static struct stop stop_of(const struct go_layout *layout, const unsigned char *g)
{
	uint32_t status = number_in(g, layout->g.status, 4) & ~STATUS_SCANNED;
	bool is_in_call = status == STATUS_SYSCALL;

	return (struct stop){ number_in(g, layout->g.id, 8),
			      number_in(g, is_in_call ? layout->g.syscall_sp : layout->g.sp, 8),
			      number_in(g, is_in_call ? layout->g.syscall_pc : layout->g.pc, 8),
			      number_in(g, layout->g.stack_top, 8),
			      status,
			      number_in(g, layout->g.stops, 1),
			      number_in(g, layout->g.reason, 1) };
}

static bool is_stopped(const struct stop *stop)
{
	return stop->sp && stop->sp < stop->stack_top &&
	       (stop->status == STATUS_RUNNABLE || stop->status == STATUS_SYSCALL ||
		stop->status == STATUS_WAITING || stop->status == STATUS_PREEMPTED);
}

/* The array moves as it grows, so its address is read again afterwards. */
static bool list_goroutines(struct go *go)
{
	struct remote *remote = &go->runtime.remote;
	struct iovec parts[] = { { NULL }, { (void *)go->layout.allgs, sizeof(uint64_t) } };
	uint64_t slice[2], *addresses;
	size_t more, i;

	if (!remote_read(remote, go->layout.allgs, slice, sizeof(slice)) || slice[1] < go->count)
		return false;
	if (slice[1] > MAX_GOROUTINES)
		warn_later(
			"process %u has had over a million goroutines at once, and only the first million are read",
			remote->pid);
	more = min_u64(slice[1], MAX_GOROUTINES) - go->count;
	if (!more)
		return true;
	parts[0] = (struct iovec){ (void *)(slice[0] + go->count * sizeof(*addresses)),
				   more * sizeof(*addresses) };
	addresses = xzalloc((more + 1) * sizeof(*addresses));
	if (!remote_read_parts(remote, parts, 2, addresses) || addresses[more] != slice[0])
		more = 0;
	for (i = 0; i < more && addresses[i]; i++)
		*APPEND(go->all, go->count) = (struct goroutine){ addresses[i] };
	if (i)
		qsort(go->all, go->count, sizeof(*go->all), by_first_u64);
	free(addresses);
	return i;
}

/* The first word of the frames that points to @offset bytes before a pointer to the g. 0 for none. */
static uint64_t find_pointer(struct go *go, const struct goroutine *goroutine,
			     const struct go_stack *stack, uint32_t offset, size_t *index)
{
	const struct stop *stop = &goroutine->stop;
	uint64_t word;

	while (*index < min_u64(stack->size / sizeof(word), PARK_WORDS)) {
		word = number_in(stack->bytes, (*index)++ * sizeof(word), sizeof(word));
		if (word > UINT32_MAX && !(word % sizeof(word)) &&
		    word - stop->sp > stop->stack_top - stop->sp &&
		    remote_word(&go->runtime.remote, word + offset) == goroutine->address)
			return word;
	}
	return 0;
}

/* A pollDesc has the goroutines that wait to read and to write, and a pointer to itself. */
static int find_socket(struct go *go, const struct goroutine *goroutine,
		       const struct go_stack *stack)
{
	const uint32_t slots[] = { go->layout.poll.reader, go->layout.poll.writer };
	struct remote *remote = &go->runtime.remote;
	size_t index = 0, i;
	uint64_t slot, start;

	while (go->layout.poll.self && (slot = find_pointer(go, goroutine, stack, 0, &index))) {
		for (i = 0; i < ARRAY_SIZE(slots); i++) {
			start = slot - slots[i];
			if (remote_word(remote, start + go->layout.poll.self) == start)
				return (int)(remote_word(remote, start + go->layout.poll.fd) &
					     INT32_MAX);
		}
	}
	return -1;
}

/* Older releases keep the sudog of a mutex only on the stack. */
static void find_object(struct go *go, struct goroutine *goroutine, const struct go_site *site,
			const struct go_stack *stack, uint64_t sudog)
{
	struct remote *remote = &go->runtime.remote;
	const struct go_layout *layout = &go->layout;
	struct task_wait *wait = &goroutine->wait;
	size_t index = 0;

	if (site->wait == GO_ON_SOCKET)
		wait->fd = find_socket(go, goroutine, stack);
	if (site->wait == GO_ON_MUTEX && !sudog)
		sudog = find_pointer(go, goroutine, stack, layout->sudog.g, &index);
	if ((site->wait != GO_ON_MUTEX && site->wait != GO_ON_CHANNEL) || !sudog ||
	    remote_word(remote, sudog + layout->sudog.g) != goroutine->address)
		return;
	wait->kind = site->wait == GO_ON_MUTEX ? "mutex" : "channel";
	wait->address = remote_word(remote,
				    sudog + (site->wait == GO_ON_MUTEX ? layout->sudog.element :
									 layout->sudog.channel));
	wait->address -= wait->address ? site->semaphore_at : 0;
}

static size_t stack_size_of(const struct stop *stop)
{
	return min_u64(stop->stack_top - stop->sp, MAX_STACK);
}

/* @bytes has its stack, and then its g once more. */
static void describe(struct go *go, struct task_reading *reading, struct goroutine *goroutine,
		     const unsigned char *bytes)
{
	const struct go_layout *layout = &go->layout;
	const struct stop *stop = &goroutine->stop;
	const unsigned char *g = bytes + stack_size_of(stop);
	struct go_stack stack = { bytes, stack_size_of(stop), stop->pc,
				  number_in(g, layout->g.lr, 8),
				  stop->stack_top - stop->sp > MAX_STACK };
	struct task_wait *wait = &goroutine->wait;
	struct stop again = stop_of(layout, g);
	const struct go_site *site = !memcmp(&again, stop, sizeof(again)) ?
					     go_site_of(&go->sites, &go->runtime, reading->binaries,
							&stack) :
					     NULL;

	if (!site)
		return;
	*wait = (struct task_wait){ site->stack,
				    "runnable",
				    .since_ns = reading->time_ns,
				    .fd = -1,
				    .state = TASK_RUNNABLE,
				    .in_request = site->in_request };
	if (stop->status == STATUS_WAITING) {
		wait->state = TASK_WAITS;
		wait->reason = layout->reasons[stop->reason % MAX_REASONS];
		wait->evidence = site->evidence;
		find_object(go, goroutine, site, &stack, number_in(g, layout->g.waiting, 8));
	} else if (stop->status == STATUS_SYSCALL) {
		wait->state = TASK_IN_THREAD;
		wait->reason = "syscall";
		wait->inner_tid = remote_word(&go->runtime.remote,
					      number_in(g, layout->g.m, 8) + layout->thread_id);
	}
}

static void read_stacks(struct go *go, struct task_reading *reading, struct goroutine **changed,
			size_t count)
{
	struct iovec parts[2 * BATCH];
	unsigned char *bytes, *next;
	size_t size = 0, i;

	for (i = 0; i < count; i++) {
		parts[2 * i] = (struct iovec){ (void *)changed[i]->stop.sp,
					       stack_size_of(&changed[i]->stop) };
		parts[2 * i + 1] = (struct iovec){ (void *)changed[i]->address, go->layout.g.size };
		size += parts[2 * i].iov_len + go->layout.g.size;
	}
	bytes = next = xrealloc(NULL, size + 1);
	if (!remote_read_parts(&go->runtime.remote, parts, 2 * count, bytes))
		count = 0;
	for (i = 0; i < count; next += parts[2 * i++].iov_len + go->layout.g.size)
		describe(go, reading, changed[i], next);
	free(bytes);
}

/* Reads the g of each. Sets @offsets to where they lie in the result, which is to be freed. */
static unsigned char *read_gs(struct go *go, const struct goroutine *first, size_t count,
			      size_t *offsets)
{
	size_t nr_parts = 0, size = 0, step, i;
	struct iovec parts[BATCH];
	unsigned char *bytes;

	for (i = 0; i < count; i++) {
		step = i ? first[i].address - first[i - 1].address : SIZE_MAX;
		if (step > go->layout.g.size + MAX_GAP) {
			parts[nr_parts++] = (struct iovec){ (void *)first[i].address };
			step = go->layout.g.size;
		}
		parts[nr_parts - 1].iov_len += step;
		size += step;
		offsets[i] = size - go->layout.g.size;
	}
	bytes = xrealloc(NULL, size + 1);
	if (remote_read_parts(&go->runtime.remote, parts, nr_parts, bytes))
		return bytes;
	free(bytes);
	return NULL;
}

/* A system call does not count as a stop, so two of them can look like one. */
static bool read_batch(struct go *go, struct task_reading *reading, struct goroutine *first,
		       size_t count)
{
	size_t offsets[BATCH], nr_changed = 0, i;
	unsigned char *bytes = read_gs(go, first, count, offsets);
	struct goroutine *changed[BATCH];
	struct stop stop;

	if (!bytes)
		return false;
	for (i = 0; i < count; i++) {
		stop = stop_of(&go->layout, bytes + offsets[i]);
		if (first[i].wait.stack && stop.status != STATUS_SYSCALL &&
		    !memcmp(&stop, &first[i].stop, sizeof(stop)))
			continue;
		first[i].stop = stop;
		first[i].wait.stack = NULL;
		if (is_stopped(&stop))
			changed[nr_changed++] = &first[i];
	}
	free(bytes);
	read_stacks(go, reading, changed, nr_changed);
	return true;
}

static bool has_layout(struct go *go)
{
	struct runtime *runtime = &go->runtime;

	go->has_layout = go->has_layout || go_layout_learn(&go->layout, runtime);
	if (go->has_layout || ++go->tries < MAX_TRIES)
		return go->has_layout;
	if (!runtime->remote.is_lost)
		warn_later("%s is of a release of Go whose goroutines cannot be read",
			   runtime->binary->path);
	runtime->task_language = NULL;
	return false;
}

static bool read_tasks(struct runtime *runtime, struct task_reading *reading)
{
	static const struct task_wait raced = { &empty_stack, "", .fd = -1, .state = TASK_RACED };
	struct go *go = (struct go *)runtime;
	size_t i;

	if (go->sites.by_calls.count > MAX_SITES) {
		go_sites_deinit(&go->sites);
		for (i = 0; i < go->count; i++)
			go->all[i].wait.stack = NULL;
	}
	if (!has_layout(go) || !list_goroutines(go))
		return false;
	for (i = 0; i < go->count; i += BATCH)
		if (!read_batch(go, reading, go->all + i, min_u64(go->count - i, BATCH)))
			return false;
	for (i = 0; i < go->count; i++)
		if (go->all[i].wait.stack)
			reading->add(reading, &go->all[i].wait);
		else if (is_stopped(&go->all[i].stop) && go->all[i].stop.status != STATUS_SYSCALL)
			reading->add(reading, &raced);
	return true;
}

static bool is_in(const struct image *image)
{
	return image->go.count;
}

static bool init(struct runtime *runtime)
{
	runtime->task_language = "go";
	return true;
}

static void deinit(struct runtime *runtime)
{
	go_sites_deinit(&((struct go *)runtime)->sites);
	free(((struct go *)runtime)->all);
}

const struct runtime_type go_runtime = {
	.loader = { 1, .is_in = is_in },
	.ops = { sizeof(struct go), init, deinit, .read_tasks = read_tasks },
};
