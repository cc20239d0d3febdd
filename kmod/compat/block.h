/* SPDX-License-Identifier: GPL-2.0 */
/* What kmod/disks/ needs of the block layer, where kernels differ. */
#ifndef OFFCPU_COMPAT_BLOCK_H
#define OFFCPU_COMPAT_BLOCK_H

#include "tracepoint.h"

#if defined(CONFIG_BLOCK) && (defined(HAS_BLOCK_COMPLETE_QUEUE) || defined(HAS_BLOCK_ERROR_INT) || \
			      defined(HAS_BLOCK_ERROR_STATUS))
#define USE_DISK_PROBES

#include <linux/blkdev.h>
#include <linux/blk-mq.h>
#include <trace/events/block.h>

/* Old kernels' header uses this without declaring it. */
struct wb_writeback_work;
#include <trace/events/writeback.h>

#ifdef HAS_BLOCK_COMPLETE_QUEUE
#define COMPLETE_PARAMS struct request_queue *queue, struct request *request, unsigned int size
#else
#define COMPLETE_PARAMS struct request *request, BLOCK_ERROR error, unsigned int size
#endif

#ifdef HAS_BLOCK_ISSUE_QUEUE
#define ISSUE_PARAMS struct request_queue *queue, struct request *request
#else
#define ISSUE_PARAMS struct request *request
#endif

#ifdef HAS_BLOCK_BIO_QUEUE
#define GETRQ_PARAMS struct request_queue *queue, struct bio *bio, int rw
#define BIO_QUEUE_PARAMS struct request_queue *queue, struct bio *bio
#define BIO_QUEUE queue
#else
#define GETRQ_PARAMS struct bio *bio
#define BIO_QUEUE_PARAMS struct bio *bio
#ifdef HAS_BIO_BDEV
#define BIO_QUEUE (bio->bi_bdev->bd_disk->queue)
#else
#define BIO_QUEUE (bio->bi_disk->queue)
#endif
#endif

#ifdef HAS_DIRTY_FOLIO
#define DIRTY_TRACEPOINT "writeback_dirty_folio"
#define DIRTY_PARAMS struct folio *folio, struct address_space *mapping
#define CHECK_DIRTY_PROBE(probe) CHECK_PROBE(writeback_dirty_folio, probe)
#else
#define DIRTY_TRACEPOINT "writeback_dirty_page"
#define DIRTY_PARAMS struct page *page, struct address_space *mapping
#define CHECK_DIRTY_PROBE(probe) CHECK_PROBE(writeback_dirty_page, probe)
#endif

#ifdef HAS_BIO_ITER
#define compat_bio_sector(bio) ((bio)->bi_iter.bi_sector)
#define compat_bio_size(bio) ((bio)->bi_iter.bi_size)
#else
#define compat_bio_sector(bio) ((bio)->bi_sector)
#define compat_bio_size(bio) ((bio)->bi_size)
#endif

#ifdef HAS_BIO_OPF
#define compat_bio_flags(bio) ((bio)->bi_opf)
#else
#define compat_bio_flags(bio) ((bio)->bi_rw)
#endif

#ifdef HAS_REQUEST_TYPE
#define compat_request_is_command(request) ((request)->cmd_type != REQ_TYPE_FS)
#else
#define compat_request_is_command(request) blk_rq_is_passthrough((struct request *)(request))
#endif

/* From 4.10 direct writes have REQ_IDLE, and writeback never has. */
static inline bool compat_bio_may_be_writeback(struct bio *bio)
{
#ifdef REQ_IDLE
	if (bio->bi_opf & REQ_IDLE)
		return false;
#endif
	return bio_data_dir(bio) == WRITE;
}

/* From 6.18 the word lies inside a struct. */
#define compat_page_flags(page) ((const unsigned long *)&(page)->flags)

static inline bool compat_request_is_flush(const struct request *request)
{
#ifdef REQ_FLUSH
	return request->cmd_flags & REQ_FLUSH;
#else
	return req_op(request) == REQ_OP_FLUSH;
#endif
}

/* NULL for a command that is not for a disk. */
static inline const struct gendisk *compat_request_disk(const struct request *request)
{
#ifdef HAS_REQUEST_DISK
	return request->rq_disk;
#else
	return request->q->disk;
#endif
}
#endif

#endif
