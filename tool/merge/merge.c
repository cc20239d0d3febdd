// SPDX-License-Identifier: GPL-2.0
/* Sorts records by time. They stay in their batches until their turn. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "merge/merge.h"

struct merge_item {
	uint64_t time_ns;
	uint64_t sequence;
	struct batch *batch;
	const char *bytes;
	uint32_t size;
	bool sideband;
};

struct batch *batch_create(void)
{
	return xzalloc(sizeof(struct batch));
}

void batch_destroy(struct batch *batch)
{
	buffer_deinit(&batch->records);
	buffer_deinit(&batch->sideband);
	free(batch);
}

static void release(struct batch *batch)
{
	if (!--batch->unmerged)
		batch_destroy(batch);
}

/* Finds the size and time of the item at item->bytes, of which @left are there. */
static bool measure(struct merge_item *item, size_t left)
{
	const struct perf_event_header *event = (const void *)item->bytes;
	const struct offcpu_record *record = (const void *)item->bytes;
	size_t least = item->sideband ? sizeof(*event) + sizeof(uint64_t) : sizeof(*record);

	if (left < least)
		return false;
	item->size = item->sideband ? event->size : record->size;
	if (item->size < least || item->size > left || item->size % 8)
		return false;
	item->time_ns = item->sideband ? *(const uint64_t *)(item->bytes + item->size - 8) :
					 record->time_ns;
	return true;
}

static int add_items(struct merge *merge, struct batch *batch, bool sideband)
{
	const struct buffer *data = sideband ? &batch->sideband : &batch->records;
	struct merge_item item = { .batch = batch, .sideband = sideband };
	size_t done;

	for (done = 0; done < data->size; done += item.size) {
		item.bytes = data->data + done;
		if (!measure(&item, data->size - done))
			return fail("%s gave a broken record; please report this as a bug",
				    sideband ? "perf" : "the module");
		item.sequence = merge->sequence++;
		*APPEND(merge->items, merge->count) = item;
		batch->unmerged++;
	}
	return 0;
}

static int by_time(const void *left, const void *right)
{
	const struct merge_item *a = left, *b = right;

	return compare_u64(a->time_ns, b->time_ns) ?: compare_u64(a->sequence, b->sequence);
}

int merge_add(struct merge *merge, struct batch *batch)
{
	uint64_t complete_ns = batch->complete_ns;
	const struct merge_item *item;
	size_t done;
	int result;

	batch->unmerged = 1;
	result = add_items(merge, batch, true) ?: add_items(merge, batch, false);
	release(batch);
	if (!merge->count)
		return result;

	qsort(merge->items, merge->count, sizeof(*item), by_time);
	for (done = 0; done < merge->count && merge->items[done].time_ns <= complete_ns; done++) {
		item = &merge->items[done];
		if (item->sideband)
			merge->on_sideband(merge->context, item->bytes, item->size);
		else
			merge->on_record(merge->context, item->bytes, item->size);
		release(item->batch);
	}
	merge->count -= done;
	memmove(merge->items, merge->items + done, merge->count * sizeof(*item));
	return result;
}

void merge_deinit(struct merge *merge)
{
	while (merge->count)
		release(merge->items[--merge->count].batch);
	free(merge->items);
	merge->items = NULL;
}
