// SPDX-License-Identifier: GPL-2.0
/*
 * One probe for each kernel interface that has come, gone or changed. Each is
 * compiled alone by features.sh, and never linked. A "no" must be an error, and not
 * a warning. The versions are upstream's.
 */
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

/* Outside the probes, so that headers which do not compile are never taken for a "no". */
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "prototype.h"

/* 4.4 */
#ifdef PROBE_SWITCH_PREEMPT
void probe(void *, bool, struct task_struct *, struct task_struct *);
CHECK_PROBE(sched_switch, probe);
#endif

/* 5.18 */
#ifdef PROBE_SWITCH_PREV_STATE
void probe(void *, bool, struct task_struct *, struct task_struct *, unsigned int);
CHECK_PROBE(sched_switch, probe);
#endif

/* 4.3 */
#ifdef PROBE_SCHED_WAKING
void probe(void *, struct task_struct *);
CHECK_PROBE(sched_waking, probe);
#endif

/* 6.18 */
#ifdef PROBE_NEWTASK_U64
void probe(void *, struct task_struct *, u64);
CHECK_PROBE(task_newtask, probe);
#endif

/* 3.15 */
#ifdef PROBE_TRACEPOINT_WALK
void *probe = for_each_kernel_tracepoint;
#endif

/* 5.14 */
#ifdef PROBE_TASK_STATE_RENAMED
size_t probe = offsetof(struct task_struct, __state);
#endif

/* 6.12 */
#ifdef PROBE_SCHED_DELAYED
size_t probe = offsetof(struct task_struct, se.sched_delayed);
#endif

/* 5.2 */
#ifdef PROBE_STACK_TRACE_SAVE
#include <linux/stacktrace.h>
void *probe = stack_trace_save;
#endif

/* 4.2 */
#ifdef PROBE_PREEMPT_NOTIFIER_INC
void *probe = preempt_notifier_inc;
#endif

/* Until 5.0 */
#ifdef PROBE_SYNCHRONIZE_SCHED
void *probe = synchronize_sched;
#endif

/* 4.10 */
#ifdef PROBE_CPUHP_PREPARE_DYN
#include <linux/cpuhotplug.h>
int probe = CPUHP_BP_PREPARE_DYN;
#endif

/* 3.17 */
#ifdef PROBE_MONO_FAST
void *probe = ktime_get_mono_fast_ns;
#endif

/* 4.16 */
#ifdef PROBE_POLL_T
__poll_t probe;
#endif

/* Until 4.0 */
#ifdef PROBE_THREAD_USERSP
size_t probe = offsetof(struct thread_struct, usersp);
#endif

/* 4.7 */
#ifdef PROBE_THREAD_FSBASE
size_t probe = offsetof(struct thread_struct, fsbase);
#endif

/* Until 4.7 */
#ifdef PROBE_INFO_FAULT_SIGNAL
int probe(void)
{
	return current_thread_info()->sig_on_uaccess_error;
}
#endif

/* From then until 6.8, or until a stable series removed it */
#ifdef PROBE_THREAD_FAULT_SIGNAL
int probe(void)
{
	return current->thread.sig_on_uaccess_err;
}
#endif

/* 4.9 */
#ifdef PROBE_INACTIVE_TASK_FRAME
#include <asm/switch_to.h>
size_t probe = offsetof(struct inactive_task_frame, bp);
#endif

/* 4.11 */
#ifdef PROBE_SCHED_HEADERS
#include <linux/sched/task_stack.h>
#endif

/* 5.0 */
#ifdef PROBE_TOTALRAM_FUNCTION
unsigned long (*probe)(void) = totalram_pages;
#endif

/* 5.4 */
#ifdef PROBE_LOCKDOWN
#include <linux/security.h>
int probe(void)
{
	return security_locked_down(LOCKDOWN_PERF);
}
#endif

/* 7.2 */
#ifdef PROBE_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

/* 3.18 */
#ifdef PROBE_CGROUP_V2
#include <linux/cgroup.h>
u64 probe(struct task_struct *task)
{
	return cgroup_ino(task_css_set(task)->dfl_cgrp->self.parent->cgroup);
}
#endif

/* 4.16 */
#ifdef PROBE_NOSPEC
#include <linux/nospec.h>
#endif

/* 5.8 */
#ifdef PROBE_KERNEL_NOFAULT
#include <linux/uaccess.h>
void *probe = copy_from_kernel_nofault;
#endif

/* 5.10 */
#ifdef PROBE_SEQCOUNT_LOCKTYPE
size_t probe = offsetof(seqlock_t, seqcount.seqcount);
#endif

/* 5.5 */
#ifdef PROBE_PIPE_RING
#include <linux/pipe_fs_i.h>
size_t probe = offsetof(struct pipe_inode_info, max_usage);
#endif

/* 4.0 */
#ifdef PROBE_TASK_RESTART_BLOCK
size_t probe = offsetof(struct task_struct, restart_block);
#endif

/* 5.2 */
#ifdef PROBE_TASK_FROZEN
int probe(struct task_struct *task)
{
	return task->frozen;
}
#endif

/* 6.1 */
#ifdef PROBE_SAMPLE_FLAGS
#include <linux/perf_event.h>
size_t probe = offsetof(struct perf_sample_data, sample_flags);
#endif

/* 4.8 */
#ifdef PROBE_NAPI_POLL_BUDGET
#include <trace/events/napi.h>
void probe(void *, struct napi_struct *, int, int);
CHECK_PROBE(napi_poll, probe);
#endif

/* 5.4 */
#ifdef PROBE_HRTIMER_HARD
int probe = HRTIMER_MODE_ABS_PINNED_HARD;
#endif

/* 6.13 */
#ifdef PROBE_HRTIMER_SETUP
void *probe = hrtimer_setup;
#endif

/* Until 5.8 */
#ifdef PROBE_VMALLOC_PROT
#include <linux/vmalloc.h>
void *probe(void)
{
	return __vmalloc(1, GFP_KERNEL, PAGE_KERNEL);
}
#endif

/* 4.11 */
#ifdef PROBE_P4D
p4d_t probe;
#endif

/* Until 4.0 */
#ifdef PROBE_PTE_NUMA
void *probe = pte_numa;
#endif

/* x86, from 4.14. Until then its tracepoints for faults switched to another interrupt table. */
#ifdef PROBE_ONE_IDT
#include <asm/desc.h>
void *probe = idt_setup_traps;
#endif

/* 6.16 */
#ifdef PROBE_EVENTS_EXCEPTIONS
#include <trace/events/exceptions.h>
#endif

/* 4.12 to 5.15 */
#ifdef PROBE_BLOCK_ERROR_INT
#include <trace/events/block.h>
void probe(void *, struct request *, int, unsigned int);
CHECK_PROBE(block_rq_complete, probe);
#endif

/* 5.16 */
#ifdef PROBE_BLOCK_ERROR_STATUS
#include <trace/events/block.h>
void probe(void *, struct request *, blk_status_t, unsigned int);
CHECK_PROBE(block_rq_complete, probe);
#endif

/* 6.3 */
#ifdef PROBE_SK_DATA_READY
#include <net/sock.h>
#include <trace/events/sock.h>
void probe(void *, const struct sock *);
CHECK_PROBE(sk_data_ready, probe);
#endif

/* Until 4.14 */
#ifdef PROBE_TCP_PREQUEUE
#include <linux/tcp.h>
int probe = offsetof(struct tcp_sock, ucopy);
#endif

/* 4.1 */
#ifdef PROBE_TCP_BYTES_ACKED
#include <linux/tcp.h>
int probe = offsetof(struct tcp_sock, bytes_acked);
#endif

/* 4.4 */
#ifdef PROBE_TCP_MIN_RTT
#include <net/tcp.h>
void *probe = tcp_min_rtt;
#endif

/* 3.19 */
#ifdef PROBE_NET_NS_COMMON
#include <net/net_namespace.h>
int probe = offsetof(struct net, ns.inum);
#endif

/* Until 4.12 */
#ifdef PROBE_BLOCK_COMPLETE_QUEUE
#include <trace/events/block.h>
void probe(void *, struct request_queue *, struct request *, unsigned int);
CHECK_PROBE(block_rq_complete, probe);
#endif

/* Until 5.11 */
#ifdef PROBE_BLOCK_ISSUE_QUEUE
#include <trace/events/block.h>
void probe(void *, struct request_queue *, struct request *);
CHECK_PROBE(block_rq_issue, probe);
#endif

/* Until 5.11 */
#ifdef PROBE_BLOCK_BIO_QUEUE
#include <trace/events/block.h>
void probe(void *, struct request_queue *, struct bio *);
CHECK_PROBE(block_bio_queue, probe);
#endif

/* 3.14 */
#ifdef PROBE_BIO_ITER
#include <linux/bio.h>
size_t probe = offsetof(struct bio, bi_iter);
#endif

/* 4.8 */
#ifdef PROBE_BIO_OPF
#include <linux/bio.h>
size_t probe = offsetof(struct bio, bi_opf);
#endif

/* Until 4.14, and from 5.12 */
#ifdef PROBE_BIO_BDEV
#include <linux/bio.h>
size_t probe = offsetof(struct bio, bi_bdev);
#endif

/* Until 4.11 */
#ifdef PROBE_REQUEST_TYPE
#include <linux/blkdev.h>
size_t probe = offsetof(struct request, cmd_type);
#endif

/* Until 5.17 */
#ifdef PROBE_REQUEST_DISK
#include <linux/blkdev.h>
#include <linux/blk-mq.h>
size_t probe = offsetof(struct request, rq_disk);
#endif

/* 5.16 */
#ifdef PROBE_DIRTY_FOLIO
#include <trace/events/writeback.h>
void probe(void *, struct folio *, struct address_space *);
CHECK_PROBE(writeback_dirty_folio, probe);
#endif

/* 5.4. The member came after start_time_ns had moved to CLOCK_MONOTONIC. */
#ifdef PROBE_REQUEST_START_TIME
#include <linux/blkdev.h>
#include <linux/blk-mq.h>
size_t probe = offsetof(struct request, stats_sectors);
#endif

/* From 3.16 on SMP, and until a pointer to the first waiter replaced each list. Not under PREEMPT_RT. */
#ifdef PROBE_MUTEX_WAIT_LIST
int probe = offsetof(struct mutex, wait_list) + offsetof(struct mutex, owner);
#endif

#ifdef PROBE_RWSEM_WAIT_LIST
int probe = offsetof(struct rw_semaphore, wait_list) + offsetof(struct rw_semaphore, owner);
#endif

#ifdef PROBE_MUTEX_FIRST_WAITER
int probe = offsetof(struct mutex, first_waiter) + offsetof(struct mutex, owner);
#endif

#ifdef PROBE_RWSEM_FIRST_WAITER
int probe = offsetof(struct rw_semaphore, first_waiter) + offsetof(struct rw_semaphore, owner);
#endif

/* Later releases of EL8 have moved it out of the task, to keep their ABI. */
#ifdef PROBE_EXEC_ID_IN_EXTENSION
int probe = offsetof(struct task_struct_rh, self_exec_id);
#endif
