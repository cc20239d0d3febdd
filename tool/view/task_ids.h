/* SPDX-License-Identifier: GPL-2.0 */
/* For the formats that know a thread only by its IDs, and so would mix up those of two hosts. */
#ifndef VIEW_TASK_IDS_H
#define VIEW_TASK_IDS_H

#include "model/event.h"

/* No kernel's IDs reach half of this, and the rest is for IDs that a view makes up. */
#define IDS_OF_HOST 10000000U
#define MAX_HOSTS_WITH_IDS 200

static inline uint32_t id_apart(uint32_t host, uint32_t id)
{
	return id ? host % MAX_HOSTS_WITH_IDS * IDS_OF_HOST + id : 0;
}

static inline struct task task_apart(const struct event *event, const struct task *task)
{
	uint32_t host = event->host ? event->actor->host : 0;

	return (struct task){ id_apart(host, task->pid), id_apart(host, task->tid),
			      on_host(event, task->comm) };
}

/* A copy whose own task and waker have IDs and names that no other host has. */
static inline struct event event_apart(const struct event *event)
{
	struct event apart = *event;

	apart.task = task_apart(event, &event->task);
	apart.waker.task = task_apart(event, &event->waker.task);
	apart.process = event_program(event);
	apart.host = NULL;
	return apart;
}

#endif
