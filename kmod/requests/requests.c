// SPDX-License-Identifier: GPL-2.0
/* The table of connections outlives an interval, so that a request can span several. */
#include <linux/percpu.h>
#include <linux/random.h>

#include "core/alloc.h"
#include "requests.h"
#include "tally.h"

const size_t requests_batches_size = NR_BATCHES * sizeof(struct batch);

static u32 count_sets(const struct offcpu_config *config)
{
	return config->max_threads / 2 / SET_SIZE ?: 1;
}

size_t requests_table_size(const struct offcpu_config *config)
{
	return sizeof(struct connections) + count_sets(config) * sizeof(struct connection_set);
}

struct connections *requests_create_table(const struct offcpu_config *config)
{
	struct connections *table = gentle_vzalloc(requests_table_size(config));
	u32 i;

	BUILD_BUG_ON(sizeof(struct connection) > OFFCPU_CONNECTION_SIZE);
	if (!table)
		return NULL;
	get_random_bytes(&table->salt, sizeof(table->salt));
	table->mask = count_sets(config) - 1;
	table->real_offset_ns = ktime_to_ns(ktime_get_real()) - ktime_get_mono_fast_ns();
	for (i = 0; i < ARRAY_SIZE(table->recent_calls); i++)
		raw_spin_lock_init(&table->recent_calls[i].lock);
	for (i = 0; i <= table->mask; i++)
		raw_spin_lock_init(&table->sets[i].lock);
	return table;
}

bool requests_take_batch(struct trace *trace, struct record *record)
{
	u32 *cursor = &trace->requests.cursor, cpu;
	struct batch *batch;

	while (trace->requests.connections && *cursor < nr_cpu_ids * NR_BATCHES) {
		cpu = *cursor / NR_BATCHES;
		batch = cpu_possible(cpu) ? per_cpu_ptr(trace->cpus, cpu)->batches : NULL;
		if (!batch) {
			*cursor += NR_BATCHES;
			continue;
		}
		batch += (*cursor)++ % NR_BATCHES;
		batch->lengths[batch->traffic.answered] = 0;
		if (batch->key && record_traffic(record, &batch->process, &batch->traffic,
						 batch->lengths, trace->end_ns))
			return true;
	}
	return false;
}
