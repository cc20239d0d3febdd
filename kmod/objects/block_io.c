// SPDX-License-Identifier: GPL-2.0
/*
 * A tracepoint marks the start of a request's completion, and none marks its end. But the block
 * layer changes the request's length only after it has ended the request's bios, which is what
 * wakes their waiters. So a completion is under way for as long as the request is unchanged.
 */
#include "block_io.h"

#ifdef USE_BLOCK_PROBE
#include <linux/blk-mq.h>

#include "compat/tracepoint.h"
#include "core/peek.h"

#include <trace/events/block.h>

struct completion_note {
	const struct request *request; /* may have been freed */
	sector_t sector;
	u64 start_ns;
	unsigned int length;
	unsigned int context;
};

DEFINE_PER_CPU(const struct task_struct *, block_io_task);
static DEFINE_PER_CPU(struct completion_note, notes);

/* An interrupt that arrives during a completion is no part of that completion. */
static unsigned int current_context(void)
{
	return hardirq_count() | in_serving_softirq();
}

static void on_complete(void *unused, struct request *request, BLOCK_ERROR error, unsigned int size)
{
	unsigned long flags;

	/* A flush has no length that could change. */
	if (!blk_rq_bytes(request))
		return;
	local_irq_save(flags);
	*this_cpu_ptr(&notes) =
		(struct completion_note){ request, blk_rq_pos(request), request->start_time_ns,
					  blk_rq_bytes(request), current_context() };
	__this_cpu_write(block_io_task, current);
	local_irq_restore(flags);
}

bool block_io_check_request(void)
{
	const struct completion_note *note = this_cpu_ptr(&notes);
	const struct request *request = note->request;
	struct completion_note now;

	if (note->context != current_context())
		return false;
	if (peek(&now.length, &request->__data_len, sizeof(now.length)) &&
	    now.length == note->length &&
	    peek(&now.sector, &request->__sector, sizeof(now.sector)) &&
	    now.sector == note->sector &&
	    peek(&now.start_ns, &request->start_time_ns, sizeof(now.start_ns)) &&
	    now.start_ns == note->start_ns)
		return true;
	__this_cpu_write(block_io_task, NULL);
	return false;
}

static const struct probe probe = { "block_rq_complete", on_complete };

int block_io_register(void)
{
	CHECK_PROBE(block_rq_complete, on_complete);
	return compat_probes_register(&probe, 1);
}

void block_io_unregister(void)
{
	compat_probes_unregister(&probe, 1);
}
#endif
