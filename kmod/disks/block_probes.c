// SPDX-License-Identifier: GPL-2.0
/*
 * A request's owner is found when the request is made. Whoever is current then is often only a kernel worker,
 * or a thread that writes out others' pages. So the owner is the first of these that is known:
 *
 *   1. For a write of a file's pages, the thread that last made one of them dirty.
 *   2. The current thread, if it is a user's.
 *   3. The thread that sent the same page to a device above this one, such as one of md or device-mapper.
 *   4. The current kernel thread, unless it is a worker or writes a file's pages.
 *
 * The probes read only what their tracepoints are given, and a bio's first page, which the bio keeps alive.
 */
#include "block_probes.h"
#include "compat/block.h"

#ifdef USE_DISK_PROBES
#include "arch/probe_clock.h"
#include "core/end_time.h"
#include "core/trace_list.h"
#include "disks.h"

/* A stacked device has passed a page on within this time. Later, the page may be in another use. */
#define PAGE_NOTE_NS (10 * NSEC_PER_SEC)
/* A request that has grown at its front has its note further on. */
#define MAX_BIOS_SEARCHED 8
/* Twice the default age at which dirty pages are written. */
#define WRITTEN_BY_NS (60 * NSEC_PER_SEC)

/* Two traces of a series overlap, and share their tables. Only one of them may act at a time. */
static __always_inline bool is_watching(struct trace *trace, u64 now)
{
	return trace->disks && now > trace->start_ns && now <= trace_end(trace);
}

/* Before 5.12, io_uring's workers are kernel threads. */
static __always_inline bool is_user_thread(void)
{
	return !(current->flags & PF_KTHREAD) && !hardirq_count() && !in_serving_softirq();
}

static __always_inline u64 note_current(struct trace *trace, u64 now)
{
	return owners_note_current(&trace->disks->owners, trace, now);
}

/* A file's note is left alone while it is right, because nobody can read it during a write. */
static __always_inline void note_dirtier(struct trace *trace, const struct address_space *mapping,
					 u64 now)
{
	struct fact fact = { now, note_current(trace, now), mapping->host->i_ino,
			     new_encode_dev(mapping->host->i_sb->s_dev), OFFCPU_DISK_DIRTIED };
	struct note *note = notes_find(&trace->disks->files, (unsigned long)mapping);

	if (note && READ_ONCE(note->fact.owner) == fact.owner &&
	    READ_ONCE(note->fact.inode) == fact.inode &&
	    (s64)(now - READ_ONCE(note->fact.time_ns)) < OWNER_STALE_NS)
		return;
	notes_write(note ?: notes_find_room(&trace->disks->files, (unsigned long)mapping),
		    (unsigned long)mapping, fact);
}

/* A kernel thread such as nfsd's may be writing to a new file, which has the address of one that is gone. */
static void drop_stale_note(struct trace *trace, const struct address_space *mapping, u64 now)
{
	struct fact fact;

	if (notes_read(&trace->disks->files, (unsigned long)mapping, &fact, false) &&
	    (fact.inode != mapping->host->i_ino ||
	     fact.device != new_encode_dev(mapping->host->i_sb->s_dev) ||
	     (s64)(now - fact.time_ns) > WRITTEN_BY_NS))
		notes_read(&trace->disks->files, (unsigned long)mapping, &fact, true);
}

/*
 * Kernel threads make pages dirty again when they cannot write them yet. A block device's own pages hold the
 * metadata of everybody's files.
 */
static void on_dirty(void *unused, DIRTY_PARAMS)
{
	struct trace *trace;
	unsigned long flags;
	u64 now;

	if (!mapping || !mapping->host || S_ISBLK(mapping->host->i_mode))
		return;
	local_irq_save(flags);
	now = probe_clock_now();
	for_each_trace(trace) {
		if (!is_watching(trace, now))
			continue;
		if (is_user_thread())
			note_dirtier(trace, mapping, now);
		else
			drop_stale_note(trace, mapping, now);
	}
	local_irq_restore(flags);
}

static __always_inline struct page *first_page(struct bio *bio)
{
	return bio_has_data(bio) && bio->bi_io_vec ? bio_page(bio) : NULL;
}

static noinline void note_page(struct bio *bio)
{
	unsigned long key = is_user_thread() ? (unsigned long)first_page(bio) : 0, flags;
	struct trace *trace;
	u64 now;

	if (!key)
		return;
	local_irq_save(flags);
	now = probe_clock_now();
	for_each_trace(trace)
		if (is_watching(trace, now))
			notes_write(notes_find_room(&trace->disks->pages, key), key,
				    (struct fact){ now, note_current(trace, now) });
	local_irq_restore(flags);
}

/* A device that has requests of its own needs no such note. */
static void on_bio_queue(void *unused, BIO_QUEUE_PARAMS)
{
	if (!BIO_QUEUE->mq_ops)
		note_page(bio);
}

/* A page that is not in the page cache has something else in place of its mapping. That is never followed. */
static __always_inline unsigned long written_mapping(struct bio *bio)
{
	struct page *page = compat_bio_may_be_writeback(bio) ? first_page(bio) : NULL;
	unsigned long mapping;

	if (!page)
		return 0;
	page = compound_head(page);
	mapping = (unsigned long)READ_ONCE(page->mapping);
	return !(mapping & 3) && test_bit(PG_writeback, compat_page_flags(page)) ? mapping : 0;
}

static noinline u64 owner_of_kernels_request(struct trace *trace, struct bio *bio, u64 now)
{
	unsigned long key = (unsigned long)first_page(bio);
	struct fact fact;

	if (key && notes_read(&trace->disks->pages, key, &fact, false) &&
	    (s64)(now - fact.time_ns) < PAGE_NOTE_NS)
		return fact.owner;
	if (written_mapping(bio) || current->flags & (PF_WQ_WORKER | PF_IO_WORKER) ||
	    hardirq_count() || in_serving_softirq())
		return 0;
	return note_current(trace, now);
}

/* The sector tells a bio from an earlier one at the same address, whose note was left behind. */
static __always_inline unsigned long key_of(const struct bio *bio)
{
	return ((unsigned long)bio + ((unsigned long)compat_bio_sector(bio) << 20)) | 2;
}

static __always_inline void note_request(struct trace *trace, struct bio *bio, u64 now)
{
	unsigned long mapping = written_mapping(bio), key;
	struct fact fact;

	if (!mapping || !notes_read(&trace->disks->files, mapping, &fact, false))
		fact = (struct fact){ .owner = is_user_thread() ?
						       note_current(trace, now) :
						       owner_of_kernels_request(trace, bio, now) };
	fact.time_ns = now;
	fact.flags |= compat_bio_flags(bio) & REQ_META ? OFFCPU_DISK_METADATA : 0;
	key = key_of(bio);
	notes_write(notes_find_room(&trace->disks->requests, key), key, fact);
}

static void on_getrq(void *unused, GETRQ_PARAMS)
{
	struct trace *trace;
	unsigned long flags;
	u64 now;

	if (!bio || !compat_bio_size(bio))
		return;
	local_irq_save(flags);
	now = probe_clock_now();
	for_each_trace(trace)
		if (is_watching(trace, now))
			note_request(trace, bio, now);
	local_irq_restore(flags);
}

/* The block layer makes one flush for all who wait for one. That request has no bio, and so no note by one. */
#ifdef HAS_REQUEST_START_TIME
static __always_inline bool take_flush(struct disks *disks, const struct request *request,
				       struct fact *fact)
{
	*fact = (struct fact){ request->start_time_ns, .flags = OFFCPU_DISK_FLUSH };
	return compat_request_is_flush(request) && fact->time_ns;
}
#else
static void on_issue(void *unused, ISSUE_PARAMS)
{
	unsigned long key = (unsigned long)request, flags;
	struct trace *trace;
	u64 now;

	if (request->bio || !compat_request_is_flush(request))
		return;
	local_irq_save(flags);
	now = probe_clock_now();
	for_each_trace(trace)
		if (is_watching(trace, now))
			notes_write(notes_find_room(&trace->disks->requests, key), key,
				    (struct fact){ now, .flags = OFFCPU_DISK_FLUSH });
	local_irq_restore(flags);
}
CHECK_PROBE(block_rq_issue, on_issue);

static __always_inline bool take_flush(struct disks *disks, const struct request *request,
				       struct fact *fact)
{
	return notes_read(&disks->requests, (unsigned long)request, fact, true);
}
#endif

/* For a request that has no note by its first bio. */
static noinline void complete_other(struct trace *trace, const struct request *request,
				    unsigned int size, u64 now)
{
	const struct gendisk *disk = compat_request_disk(request);
	const struct bio *bio = request->bio;
	unsigned int left = MAX_BIOS_SEARCHED;
	bool is_found = false;
	struct fact fact;

	/* A command such as SMART's has no note, so nothing says when it began. */
	if (compat_request_is_command(request))
		return;
	/* A request that has waited for a flush completes once more, with no bytes. */
	if (bio ? !size : !take_flush(trace->disks, request, &fact))
		return;
	for (; bio && left && !is_found; bio = bio->bi_next, left--)
		is_found = notes_read(&trace->disks->requests, key_of(bio), &fact, true);
	if (request->bio && !is_found)
		fact = (struct fact){ 0 };
	disks_complete(trace, disk, disk->disk_name, fact, size, now);
}

static __always_inline void complete_request(struct trace *trace, const struct request *request,
					     unsigned int size, u64 now)
{
	const struct gendisk *disk = compat_request_disk(request);
	struct fact fact;

	if (!disk || !is_watching(trace, now))
		return;
	if (likely(request->bio &&
		   notes_read(&trace->disks->requests, key_of(request->bio), &fact, true)))
		disks_complete(trace, disk, disk->disk_name, fact, size, now);
	else
		complete_other(trace, request, size, now);
}

static noinline void complete_in_all(const struct request *request, unsigned int size, u64 now)
{
	struct trace *trace;

	for_each_trace(trace)
		complete_request(trace, request, size, now);
}

/* The tracepoint comes before any of the request's bios is ended. */
static void on_complete(void *unused, COMPLETE_PARAMS)
{
	struct trace *trace;
	unsigned long flags;
	u64 now;

	local_irq_save(flags);
	now = probe_clock_now();
	trace = rcu_dereference_sched(lone_instants_trace);
	if (likely(trace))
		complete_request(trace, request, size, now);
	else
		complete_in_all(request, size, now);
	local_irq_restore(flags);
}

static const struct probe probes[] = {
	{ "block_rq_complete", on_complete },
#ifndef HAS_REQUEST_START_TIME
	{ "block_rq_issue", on_issue },
#endif
	{ "block_getrq", on_getrq },	      { "block_bio_queue", on_bio_queue },
	{ DIRTY_TRACEPOINT, on_dirty },
};

static DEFINE_MUTEX(block_probes_mutex);
static unsigned int users;
static bool registered;

void block_probes_get(void)
{
	CHECK_PROBE(block_rq_complete, on_complete);
	CHECK_PROBE(block_getrq, on_getrq);
	CHECK_PROBE(block_bio_queue, on_bio_queue);
	CHECK_DIRTY_PROBE(on_dirty);

	mutex_lock(&block_probes_mutex);
	if (!users++)
		registered = !compat_probes_register(probes, ARRAY_SIZE(probes));
	mutex_unlock(&block_probes_mutex);
}

void block_probes_put(void)
{
	mutex_lock(&block_probes_mutex);
	if (!--users && registered)
		compat_probes_unregister(probes, ARRAY_SIZE(probes));
	mutex_unlock(&block_probes_mutex);
}
#else
void block_probes_get(void)
{
}

void block_probes_put(void)
{
}
#endif
