// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU collects the lengths of turns in batches, so that a turn costs four bytes of a ring and no
 * shared memory. The reader makes the percentiles.
 */
#include <linux/percpu.h>

#include "capture/capture.h"
#include "tally.h"
#include "transport.h"

#define BATCHES_IN_SET 4
#define BATCH_SPAN_NS NSEC_PER_SEC

/* Requests of one endpoint and about one length get 50 records a second, and all together 2,000. */
#define RECORD_PERIOD_NS (NSEC_PER_SEC / 50)
#define ALL_RECORDS_PERIOD_NS (NSEC_PER_SEC / 2000)
#define BURST_NS NSEC_PER_SEC

/* Empties the batch. Returns how many turns were lost, because the ring had no room. */
static noinline u32 send(const struct visit *visit, struct batch *batch)
{
	const struct offcpu_traffic *traffic = &batch->traffic;

	batch->key = 0;
	batch->lengths[traffic->answered] = 0;
	return capture_traffic(visit->trace, &batch->process, traffic, batch->lengths, visit->now) ?
		       0 :
		       traffic->answered + traffic->abandoned + traffic->missed;
}

static noinline struct batch *begin_batch(const struct visit *visit, struct batch *set, u64 key,
					  const struct connection *connection, u64 end_ns)
{
	struct batch *batch = set, *other;
	u32 missed = 0;

	for (other = set; other < set + BATCHES_IN_SET && batch->key != key; other++)
		if (other->key == key || !other->key ||
		    (batch->key && other->traffic.last_ns < batch->traffic.last_ns))
			batch = other;
	if (batch->key == key)
		missed = send(visit, batch);
	else if (batch->key)
		send(visit, batch);
	batch->key = key;
	batch->process = connection->process;
	batch->traffic = (struct offcpu_traffic){ connection->endpoint, end_ns, end_ns,
						  .missed = missed };
	return batch;
}

/* A turn that is counted late joins the batch that is there, or a sweep would send one for each. */
static __always_inline struct batch *batch_for(const struct visit *visit,
					       const struct connection *connection, u64 end_ns)
{
	u64 key = connections_mix(visit->table,
				  connection->endpoint_hash + connection->process.thread.pid) |
		  1;
	struct batch *set = this_cpu_ptr(visit->trace->cpus)->batches +
			    round_down(key >> (64 - BATCH_BITS), BATCHES_IN_SET);
	struct batch *batch = set;

	while (batch->key != key && batch < set + BATCHES_IN_SET - 1)
		batch++;
	if (unlikely(batch->key != key || batch->traffic.answered == BATCH_LENGTHS ||
		     end_ns > batch->traffic.first_ns + BATCH_SPAN_NS))
		return begin_batch(visit, set, key, connection, end_ns);
	batch->traffic.last_ns = max(batch->traffic.last_ns, end_ns);
	return batch;
}

struct offcpu_traffic *tally_counters(const struct visit *visit,
				      const struct connection *connection, u64 end_ns)
{
	return &batch_for(visit, connection, end_ns)->traffic;
}

struct offcpu_traffic *tally_answered(const struct visit *visit,
				      const struct connection *connection)
{
	const struct turn *turn = &connection->turn;
	struct batch *batch = batch_for(visit, connection, turn->end_ns);
	struct offcpu_traffic *traffic = &batch->traffic;
	u64 ns = turn->end_ns - turn->begin_ns;

	batch->lengths[traffic->answered++] = min_t(u64, ns >> OFFCPU_LENGTH_SHIFT, U32_MAX);
	traffic->total_ns += ns;
	traffic->max_ns = max(traffic->max_ns, ns);
	traffic->queued_ns += turn->read_ns -
			      (connection_is_for_calls(connection) ? turn->end_ns : turn->begin_ns);
	return traffic;
}

/* A kind of request that has had no record for a while gets one even when all others have used the limit. */
static bool may_record(const struct visit *visit, u64 kind)
{
	struct connections *table = visit->table;
	u64 *due = &table->due_ns[connections_mix(table, kind) >> (64 - BUDGET_BITS)];
	u64 now = visit->now, due_ns = READ_ONCE(*due), all_due_ns = READ_ONCE(table->all_due_ns);

	if (due_ns > now + BURST_NS)
		return false;
	if (all_due_ns <= now + BURST_NS)
		WRITE_ONCE(table->all_due_ns, max(all_due_ns, now) + ALL_RECORDS_PERIOD_NS);
	else if (due_ns + BURST_NS > now)
		return false;
	WRITE_ONCE(*due, max(due_ns, now) + RECORD_PERIOD_NS);
	return true;
}

void tally_record(const struct visit *visit, const struct connection *connection, u64 end_ns,
		  u32 flags)
{
	const struct turn *turn = &connection->turn;
	bool is_answered = turn->state == TURN_ANSWERED;
	bool is_call = connection_is_for_calls(connection);
	struct offcpu_request request;

	if ((is_call && (connection->client || flags & OFFCPU_REQUEST_OVERDUE)) ||
	    !may_record(visit,
			connection->endpoint_hash + fls64(end_ns - turn->begin_ns) + flags * 64))
		return;
	request = (struct offcpu_request){
		.endpoint = connection->endpoint,
		.begin_ns = turn->begin_ns,
		.read_ns = turn->state == TURN_QUEUED ? end_ns : min(turn->read_ns, end_ns),
		.answer_ns = is_answered ? turn->answer_ns : end_ns,
		.end_ns = end_ns,
		.writer_pid = turn->writer_pid ?: connection->process.thread.pid,
		.writer_tid = turn->writer_tid ?: connection->process.thread.tid,
		.flags = flags | (turn->is_sent_alone ? OFFCPU_REQUEST_SENT_ALONE : 0),
	};
	if (is_call)
		request.read_ns = request.begin_ns;
	transport_describe(visit, connection, &request);
	request.shared_ns = clamp_t(u64, turn->shared_ns, request.read_ns, request.answer_ns);
	capture_served(visit->trace, &connection->process, &request,
		       turn->has_call ? &connection->call : NULL, visit->now);
}
