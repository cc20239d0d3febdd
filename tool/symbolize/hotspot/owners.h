/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the thread that holds the lock for which a Java thread is still waiting at the end of a trace. */
#ifndef SYMBOLIZE_HOTSPOT_OWNERS_H
#define SYMBOLIZE_HOTSPOT_OWNERS_H

#include "symbolize/hotspot/threads.h"

enum java_lock {
	JAVA_MONITOR,
	JAVA_PARKED, /* on a lock of java.util.concurrent */
	JAVA_CLASS, /* which another thread initialises */
};

/* Sets the event's holder, if that can be told. */
void java_find_owner(struct java_threads *threads, const struct jvm *jvm, enum java_lock lock,
		     struct event *event, const struct decoded *record);

#endif
