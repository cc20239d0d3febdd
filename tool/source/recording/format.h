/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of the recording format, which docs/recordings.md describes. None ever changes. */
#ifndef SOURCE_RECORDING_FORMAT_H
#define SOURCE_RECORDING_FORMAT_H

#include "util/util.h"

#define RECORDING_MAGIC "\x89offcpu\r\n\x1a\n"
#define RECORDING_MAGIC_SIZE 11
#define RECORDING_VERSION 1 /* one byte, after the magic */

#define MAX_BOOTS 4096 /* in one file */
#define MAX_GAPS (1U << 20)
#define MAX_RECORD_SIZE (16U << 20)
/* 146 years. Two such times can be added. */
#define MAX_NS (1ULL << 62)

enum record_type {
	RECORD_START = 1,
	RECORD_STRING,
	RECORD_STACK,
	RECORD_FORGET,
	RECORD_EVENT,
	RECORD_THREAD,
	RECORD_END,
	RECORD_CHECK,
	RECORD_CHAIN_EVENT,
	RECORD_GAP,
	RECORD_BOOT,
	RECORD_TRAFFIC,
	RECORD_REQUEST,
	RECORD_TASKS,
	RECORD_DISK = 18,
	/* Only a reduced recording has the rest. */
	RECORD_LINK,
	RECORD_SERVICE,
	RECORD_SLOW_REQUEST,
	RECORD_LONG_WAIT,
	RECORD_TOTAL,
	RECORD_FINDING,
	NR_RECORD_TYPES
};

static inline bool record_is_event(uint64_t type)
{
	return type == RECORD_EVENT || type == RECORD_CHAIN_EVENT || type == RECORD_TRAFFIC ||
	       type == RECORD_REQUEST || type == RECORD_DISK || type == RECORD_TASKS;
}

static inline bool record_is_result(uint64_t type)
{
	return type >= RECORD_SERVICE && type <= RECORD_FINDING;
}

#define START_WAKER_STACKS (1U << 0)
#define START_PARALLELISM (1U << 1)
#define START_SYSTEM_WIDE (1U << 2)
#define START_OBJECTS (1U << 3)
#define START_CHAINS (1U << 4)
#define START_JOB_IS_RUNNING (1U << 5)
#define START_CHOSEN (1U << 6)
#define START_HOSTS (1U << 7)
#define START_REDUCED (1U << 8)

#define FRAME_HAS_SYMBOL (1U << 0)
#define FRAME_INLINED (1U << 1)
#define FRAME_LANGUAGE_SHIFT 2 /* four bits */
#define FRAME_LANGUAGE_MASK 15

/* These say which optional parts follow, in this order. */
#define EVENT_WAKER (1U << 0)
#define EVENT_WAKER_STACKS (1U << 1)
#define EVENT_PREEMPTOR (1U << 2)
#define EVENT_FUTEX (1U << 3)
#define EVENT_AGE (1U << 4)
#define EVENT_PARALLELISM (1U << 5)
#define EVENT_CONTEXT (1U << 6)
#define EVENT_TRIMMED (1U << 7)
/* These stand alone. */
#define EVENT_SAMPLED (1U << 8)
#define EVENT_OPEN_START (1U << 9)
#define EVENT_OPEN_END (1U << 10)
#define EVENT_ON_CPU (1U << 11)
#define EVENT_KERNEL_THREAD (1U << 12)
#define EVENT_THROTTLED (1U << 13)

/* More optional parts, after the others. */
#define EVENT_ATTRIBUTES (1U << 14)
#define EVENT_HOLDER (1U << 15)
/* This stands alone. */
#define EVENT_NEEDS_HOLDER (1U << 16)
/* More optional parts. */
#define EVENT_SENDER (1U << 17)
#define EVENT_SPAN (1U << 18)
#define EVENT_PROVEN_SUM (1U << 19)
#define EVENT_IDENTITY (1U << 20)
/* These stand alone. */
#define EVENT_SERVES (1U << 21)
#define EVENT_IN_REQUEST (1U << 22)
#define EVENT_TIMED_OUT (1U << 23)

/* Of traffic and requests. */
#define ENDPOINT_PEER (1U << 0)
#define ENDPOINT_HIDES_QUEUE (1U << 1)
#define REQUEST_SENT_ALONE (1U << 2)
#define TRAFFIC_OVERFLOWS (1U << 3)
#define REQUEST_TRANSPORT (1U << 4)
#define REQUEST_CONNECT (1U << 5)
#define REQUEST_RESENDING (1U << 6)

/* What an event for chains is. */
enum chain_role {
	ROLE_STATE = 1, /* of a thread at an instant */
	ROLE_INSTANT,
	ROLE_BIRTH,
	ROLE_EXEC,
};

#define LONG_WAIT_OPEN_START (1U << 0)
#define LONG_WAIT_OPEN_END (1U << 1)
#define LONG_WAIT_HAS_OTHERS (1U << 2)

#define TOTAL_DORMANT (1U << 0)

#define THREAD_KERNEL (1U << 0)

#define END_CUT_SHORT (1U << 0)
#define END_OVER_RATE (1U << 1)
#define END_INTERRUPTED (1U << 2)
#define END_KEPT_RARE (1U << 3)

#endif
