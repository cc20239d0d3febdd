/* SPDX-License-Identifier: GPL-2.0 */
/* Notices when a new class may have taken the place of one that was unloaded. */
#ifndef SYMBOLIZE_HOTSPOT_UNLOADING_H
#define SYMBOLIZE_HOTSPOT_UNLOADING_H

#include "symbolize/hotspot/structs.h"

/* A zeroed one notices nothing. */
struct unloading {
	uint64_t addresses[2]; /* of the JVM's counts of classes: unloaded, and loaded */
	uint64_t counts[2];
	uint64_t ignored; /* bits of those words */
	uint64_t unloaded_ns; /* when the first was last seen to grow */
	uint64_t reused_ns; /* what is read now may be false of a record from before this */
};

void unloading_init(struct unloading *unloading, const struct jvm *jvm);
/* The more often it is called, the fewer records are in doubt. */
void unloading_poll(struct unloading *unloading, const struct jvm *jvm);

#endif
