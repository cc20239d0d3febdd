// SPDX-License-Identifier: GPL-2.0
#include "symbolize/go/sites.h"
#include "symbolize/name/user.h"
#include "symbolize/unwind/machine.h"

#define MAX_DEPTH 256
#define PREEMPT_DEPTH 3

/* The first row that any frame fits decides. Older releases have fewer reasons, so the frames say more. */
static const struct {
	const char *frame, *evidence;
	enum go_wait wait;
	unsigned int semaphore_at;
} kinds[] = {
	{ "internal/poll.(\\*FD).Accept", EVIDENCE_REQUEST },
	{ "internal/poll.(\\*FD).WaitWrite", EVIDENCE_ANSWER, GO_ON_SOCKET },
	{ "internal/poll.runtime_Semacquire", EVIDENCE_MUTEX },
	{ "internal/poll.(\\*FD).Write*", EVIDENCE_ROOM, GO_ON_SOCKET },
	{ "internal/poll.runtime_pollWait", NULL, GO_ON_SOCKET },
	{ "*sync.runtime_SemacquireRWMutexR", EVIDENCE_MUTEX, GO_ON_MUTEX, 12 },
	{ "*sync.runtime_SemacquireRWMutex", EVIDENCE_MUTEX, GO_ON_MUTEX, 8 },
	{ "*sync.runtime_SemacquireMutex", EVIDENCE_MUTEX, GO_ON_MUTEX, 4 },
	{ "sync.(\\*WaitGroup).Wait", EVIDENCE_JOIN },
	{ "time.Sleep", EVIDENCE_TIMER },
	/* These wait in a select: for an answer, or for a share of something. */
	{ "net/http.(\\*persistConn).roundTrip", EVIDENCE_ANSWER },
	{ "net/http.(\\*Transport).getConn", EVIDENCE_ANSWER },
	{ "*http2*.(\\*ClientConn).[Rr]oundTrip", EVIDENCE_ANSWER },
	{ "net.(\\*Resolver).lookupIPAddr", EVIDENCE_ANSWER },
	{ "database/sql.(\\*DB).conn", EVIDENCE_MUTEX },
	{ "*/semaphore.(\\*Weighted).Acquire", EVIDENCE_MUTEX },
	{ "runtime.chansend", EVIDENCE_MUTEX, GO_ON_CHANNEL },
	{ "runtime.chanrecv", EVIDENCE_CONDITION, GO_ON_CHANNEL },
	{ "*", EVIDENCE_CONDITION },
};

static const struct go_frame *frame_at(struct go_sites *sites, const struct runtime *runtime,
				       uint64_t address)
{
	struct go_frame *kept = map_find(&sites->frames, &address, sizeof(address)), frame;

	if (kept || !go_find_frame(&runtime->binary->image->go, address - runtime->bias, &frame))
		return kept;
	kept = map_get(&sites->frames, &address, sizeof(address), sizeof(*kept), NULL);
	*kept = frame;
	return kept;
}

static const char *function_at(const struct runtime *runtime, uint64_t address, uint64_t *start)
{
	return symbols_find(&runtime->binary->image->symbols, address - runtime->bias, start) ?: "";
}

static bool is_preemption(const struct runtime *runtime, uint64_t call)
{
	uint64_t start;
	const char *name = function_at(runtime, call_site(call), &start);

	return starts_with(name, "runtime.asyncPreempt") && !ends_with(name, "2");
}

/* A goroutine that has not run yet is at its function's first instruction. */
static uint64_t first_call(const struct runtime *runtime, uint64_t pc)
{
	uint64_t start = 0;

	function_at(runtime, pc, &start);
	return start + runtime->bias == pc ? pc | CALL_EXACT : pc;
}

/* x86-64 has the return address above a frame, and arm64 at its bottom. */
static bool unwind(struct go_sites *sites, const struct runtime *runtime,
		   const struct go_stack *stack)
{
	struct call_list *list = &sites->list;
	uint64_t call = first_call(runtime, stack->pc), offset = 0, at;
	const struct go_frame *frame;

	list->count = 0;
	list->truncation = NOT_TRUNCATED;
	while (!list->truncation) {
		frame = frame_at(sites, runtime, call_site(call));
		if (!frame || !process_mapping(runtime->process, call_site(call)))
			return false;
		list->calls[list->count++] = call;
		if (frame->outermost)
			break;
		at = IS_ARM64 ? offset : offset + frame->size;
		offset += frame->size + (IS_ARM64 ? 0 : sizeof(call));
		/* A signal has made the caller seem to call this, from any instruction. */
		if (frame->switches_stack ||
		    (list->count <= PREEMPT_DEPTH && is_preemption(runtime, call)))
			list->truncation = TRUNCATED_TRANSITION;
		else if (list->count == MAX_DEPTH)
			list->truncation = TRUNCATED_DEPTH;
		else if (IS_ARM64 && !frame->size)
			call = list->count == 1 ? stack->lr : 0;
		else if (at + sizeof(call) <= stack->size)
			memcpy(&call, stack->bytes + at, sizeof(call));
		else if (stack->is_cut)
			list->truncation = TRUNCATED_STACK_SIZE;
		else
			return false;
		if (!list->truncation && call & (CALL_EXACT | CALL_RUNTIME))
			return false;
	}
	return true;
}

static void describe(struct go_site *site)
{
	static const char *const handlers[] = { "*.ServeHTTP", "*grpc.(\\*Server).handleStream",
						"net/rpc.(\\*service).call", NULL };
	const struct stack *stack = site->stack;
	size_t i = 0;

	while (!stack_has_frame_like(stack, (const char *[]){ kinds[i].frame, NULL }))
		i++;
	site->wait = kinds[i].wait;
	site->evidence = kinds[i].evidence;
	site->semaphore_at = kinds[i].semaphore_at;
	site->in_request = stack_has_frame_like(stack, handlers);
	site->is_library = !site->in_request;
	for (i = 0; i < stack->count; i++)
		site->is_library &= frame_is_system(&stack->frames[i]);
	/* Such as the collector's workers, and the readers of connections that are kept alive. */
	if (site->is_library)
		*site = (struct go_site){ site->stack, .evidence = EVIDENCE_REQUEST,
					  .is_library = true };
}

const struct go_site *go_site_of(struct go_sites *sites, const struct runtime *runtime,
				 struct binaries *binaries, const struct go_stack *stack)
{
	struct perfmap none = { 0 };
	struct go_site *site;

	if (!unwind(sites, runtime, stack))
		return NULL;
	site = map_get(&sites->by_calls, &sites->list, call_list_size(&sites->list), sizeof(*site),
		       NULL);
	if (!site->stack) {
		site->stack = name_calls(&sites->list, binaries, runtime->process, &none, NULL);
		describe(site);
	}
	return site;
}

void go_sites_deinit(struct go_sites *sites)
{
	struct go_site *site;
	size_t position = 0;

	while ((site = map_next(&sites->by_calls, &position)))
		stack_put(site->stack);
	map_clear(&sites->by_calls);
	map_clear(&sites->frames);
}
