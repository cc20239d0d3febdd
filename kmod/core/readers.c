// SPDX-License-Identifier: GPL-2.0
/* Wakes the readers that wait in poll(). */
#include "compat/compat.h"
#include "readers.h"

/* All traces share these: on PREEMPT_RT an irq_work is still touched after irq_work_sync(). */
DECLARE_WAIT_QUEUE_HEAD(readers_queue);
static struct irq_work wakeup;

static void wake_from_irq_work(struct irq_work *work)
{
	wake_up_interruptible(&readers_queue);
}

/* Writers hold scheduler locks, and cannot wake anyone themselves. */
void readers_wake(void)
{
	irq_work_queue(&wakeup);
}

void readers_init(void)
{
	init_irq_work(&wakeup, wake_from_irq_work);
}

void readers_deinit(void)
{
	irq_work_sync(&wakeup);
	compat_synchronize_atomic();
}
