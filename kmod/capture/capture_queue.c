// SPDX-License-Identifier: GPL-2.0
/*
 * In the sched_switch probe, current is still the outgoing thread. A wait's stacks
 * are taken right after the switch, when the thread that waited is current and has
 * not changed them: from a preempt notifier, or from an interrupt where the kernel has none.
 */
#include <linux/percpu.h>
#include <linux/tracepoint.h>

#include "capture.h"
#include "capture_queue.h"

struct capture_queue {
	struct trace_cpu *pending; /* a list, all for the same thread */
#ifdef USE_PREEMPT_NOTIFIER
	struct preempt_notifier notifier;
	struct leaf leaf;
#else
	struct irq_work work;
#endif
};

static DEFINE_PER_CPU(struct capture_queue, capture_queues);

/* Preemption is off. Interrupts are off for each record, and may be on between two. */
static noinline __flatten void capture_pending(struct capture_queue *queue, const struct leaf *leaf)
{
	struct trace_cpu *local;
	unsigned long flags;

	while (queue->pending) {
		local_irq_save(flags);
		local = queue->pending;
		queue->pending = local->next_pending;
		capture_wait(local, leaf);
		/* Pairs with trace_detach(). From here on the trace may be freed. */
		smp_store_release(&local->pending, NULL);
		local_irq_restore(flags);
	}
}

#ifdef USE_PREEMPT_NOTIFIER
/*
 * In finish_task_switch(): the mm is switched, and the run-queue lock dropped. It has no variable in
 * memory, which could make the compiler realign its frame record.
 */
static void sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct capture_queue *queue = container_of(notifier, struct capture_queue, notifier);

	/* This keeps link.next, which the caller follows to KVM's notifier. */
	__hlist_del(&notifier->link);
	queue->leaf = (struct leaf){ _RET_IP_, __builtin_frame_address(0) };
	capture_pending(queue, &queue->leaf);
	/* A tail call would give up the frame record. */
	barrier();
}

/* Never called: the notifier is gone before its thread can switch out. */
static void sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
}

static struct preempt_ops notifier_ops = { .sched_in = sched_in, .sched_out = sched_out };

static void queue_init(struct capture_queue *queue)
{
	preempt_notifier_init(&queue->notifier, &notifier_ops);
}

static void queue_deinit(struct capture_queue *queue)
{
}

/* Only a thread itself changes its list, and @next is not running. */
static void queue_arm(struct capture_queue *queue, struct task_struct *next)
{
	hlist_add_head(&queue->notifier.link, &next->preempt_notifiers);
}

void capture_enable(void)
{
	preempt_notifier_inc();
}

void capture_disable(void)
{
	preempt_notifier_dec();
}
#else
/* Fires when the incoming thread enables interrupts. The reader drops the interrupt's frames. */
static void on_irq_work(struct irq_work *work)
{
	capture_pending(this_cpu_ptr(&capture_queues), &(struct leaf){ 0 });
}

void capture_flush_late(void)
{
	if (unlikely(__this_cpu_read(capture_queues.pending)))
		capture_pending(this_cpu_ptr(&capture_queues), NULL);
}

static void queue_init(struct capture_queue *queue)
{
	compat_init_hard_irq_work(&queue->work, on_irq_work);
}

static void queue_deinit(struct capture_queue *queue)
{
	irq_work_sync(&queue->work);
}

static void queue_arm(struct capture_queue *queue, struct task_struct *next)
{
	irq_work_queue(&queue->work);
}

void capture_enable(void)
{
}

void capture_disable(void)
{
}
#endif

void capture_request(struct trace *trace, struct trace_cpu *local, struct task_struct *next)
{
	struct capture_queue *queue = this_cpu_ptr(&capture_queues);

	/* Once for all traces: a notifier that is linked twice makes a cycle. */
	if (!queue->pending)
		queue_arm(queue, next);
	WRITE_ONCE(local->pending, trace);
	local->next_pending = queue->pending;
	queue->pending = local;
}

void capture_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		queue_init(per_cpu_ptr(&capture_queues, cpu));
}

/* A probe or a capture may still be running the module's code. */
void capture_deinit(void)
{
	int cpu;

	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		queue_deinit(per_cpu_ptr(&capture_queues, cpu));
	compat_synchronize_atomic();
}
