// SPDX-License-Identifier: GPL-2.0
/*
 * Sorts records by time. A ring's are in order already, so a batch is cut into runs, and
 * a heap picks the run whose turn it is. Records stay in their batches until then.
 */
#include <linux/perf_event.h>
#include <stdlib.h>

#include "source/merge.h"

#define MAX_SPARE_SIZE (16U << 20)

struct run {
	uint64_t time_ns; /* of the next record */
	uint64_t sequence;
	struct batch *batch;
	const char *next;
	const char *end;
	bool sideband;
};

/*
 * An empty batch that has kept its buffers, or NULL. A new buffer would cost a page fault for each
 * page, and a copy each time it grows. One thread makes batches, and another destroys them.
 */
static struct batch *spare;

struct batch *batch_create(void)
{
	return __atomic_exchange_n(&spare, NULL, __ATOMIC_ACQ_REL) ?: xzalloc(sizeof(struct batch));
}

/* A buffer that was mostly empty is freed, so that the memory of a burst is given back. */
static struct buffer emptied(struct buffer buffer)
{
	if (buffer.room > MAX_SPARE_SIZE || buffer.size < buffer.room / 8)
		buffer_deinit(&buffer);
	buffer.size = 0;
	return buffer;
}

void batch_destroy(struct batch *batch)
{
	*batch = (struct batch){ .records = emptied(batch->records),
				 .sideband = emptied(batch->sideband) };
	batch = __atomic_exchange_n(&spare, batch, __ATOMIC_ACQ_REL);
	if (!batch)
		return;
	buffer_deinit(&batch->records);
	buffer_deinit(&batch->sideband);
	free(batch);
}

static void release(struct batch *batch)
{
	if (!--batch->unmerged)
		batch_destroy(batch);
}

static size_t size_at(const void *bytes, bool sideband)
{
	return sideband ? ((const struct perf_event_header *)bytes)->size :
			  ((const struct offcpu_record *)bytes)->size;
}

static uint64_t time_at(const char *bytes, bool sideband)
{
	return sideband ? *(const uint64_t *)(bytes + size_at(bytes, true) - sizeof(uint64_t)) :
			  ((const struct offcpu_record *)bytes)->time_ns;
}

/* Whether a whole record lies in the @left bytes at @bytes. */
static bool is_whole(const char *bytes, size_t left, bool sideband)
{
	size_t least = sideband ? sizeof(struct perf_event_header) + sizeof(uint64_t) :
				  sizeof(struct offcpu_record);
	size_t size = left < least ? 0 : size_at(bytes, sideband);

	return size >= least && size <= left && size % 8 == 0;
}

static bool is_before(const struct run *a, const struct run *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->sequence < b->sequence;
}

static void swap_runs(struct run *a, struct run *b)
{
	struct run was = *a;

	*a = *b;
	*b = was;
}

static void add_run(struct merge *merge, struct run run)
{
	size_t i = merge->count;

	run.sequence = merge->sequence++;
	run.batch->unmerged++;
	*APPEND(merge->runs, merge->count) = run;
	for (; i && is_before(&merge->runs[i], &merge->runs[(i - 1) / 2]); i = (i - 1) / 2)
		swap_runs(&merge->runs[i], &merge->runs[(i - 1) / 2]);
}

static void sink_first(struct merge *merge)
{
	struct run *runs = merge->runs;
	size_t i, child;

	for (i = 0; (child = 2 * i + 1) < merge->count; i = child) {
		child += child + 1 < merge->count && is_before(&runs[child + 1], &runs[child]);
		if (!is_before(&runs[child], &runs[i]))
			break;
		swap_runs(&runs[i], &runs[child]);
	}
}

static int add_runs(struct merge *merge, struct batch *batch, bool sideband)
{
	const struct buffer *data = sideband ? &batch->sideband : &batch->records;
	struct run run = { .batch = batch, .end = data->data, .sideband = sideband };
	size_t left = data->size;
	uint64_t last_ns;

	while (is_whole(run.end, left, sideband)) {
		run.next = run.end;
		run.time_ns = time_at(run.next, sideband);
		do {
			last_ns = time_at(run.end, sideband);
			left -= size_at(run.end, sideband);
			run.end += size_at(run.end, sideband);
		} while (is_whole(run.end, left, sideband) &&
			 time_at(run.end, sideband) >= last_ns);
		add_run(merge, run);
	}
	if (left)
		return fail("%s gave a broken record; please report this as a bug",
			    sideband ? "perf" : "the module");
	return 0;
}

static void pass_on_first(struct merge *merge)
{
	struct run *run = merge->runs;
	size_t size = size_at(run->next, run->sideband);

	(run->sideband ? merge->on_sideband : merge->on_record)(merge->context, run->next, size);
	run->next += size;
	if (run->next < run->end) {
		run->time_ns = time_at(run->next, run->sideband);
	} else {
		swap_runs(run, &merge->runs[--merge->count]);
		release(merge->runs[merge->count].batch);
	}
	sink_first(merge);
}

int merge_add(struct merge *merge, struct batch *batch)
{
	uint64_t complete_ns = batch->complete_ns;
	int result;

	batch->unmerged = 1;
	result = add_runs(merge, batch, true) ?: add_runs(merge, batch, false);
	release(batch);
	while (merge->count && merge->runs->time_ns <= complete_ns)
		pass_on_first(merge);
	return result;
}

void merge_deinit(struct merge *merge)
{
	while (merge->count)
		release(merge->runs[--merge->count].batch);
	free(merge->runs);
	merge->runs = NULL;
}
