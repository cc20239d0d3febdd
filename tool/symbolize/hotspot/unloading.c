// SPDX-License-Identifier: GPL-2.0
/*
 * Generated classes are often alike but for their names. So one that lies where another did passes
 * every check, and only the time tells them apart. The counts are jstat's: see perfMemory.hpp.
 */
#include "symbolize/hotspot/unloading.h"

#define MAX_COUNTERS 4096
#define MAX_NAME 64

enum {
	UNLOADED,
	LOADED
};

/* In PerfDataPrologue, and in PerfDataEntry, which starts with its size. */
#define FIRST_ENTRY 24
#define NR_ENTRIES 28
#define ENTRY_NAME 4
#define ENTRY_DATA 16

/*
 * Under -XX:-UsePerfData there are no counts of classes. A class that was on a stack can be unloaded
 * only by a collection that begins later, so each collection then counts as unloading and loading some.
 */
static void count_collections(struct unloading *unloading, const struct jvm *jvm)
{
	uint64_t heap;

	if (jvm->at.collected_heap == ABSENT || jvm->at.collections == ABSENT)
		return;
	heap = jvm_word(jvm, jvm->at.collected_heap);
	unloading->addresses[UNLOADED] = heap ? heap + jvm->at.collections : 0;
	unloading->addresses[LOADED] = unloading->addresses[UNLOADED];
	/* These two unload only in full collections, whose count is the word's upper half. */
	if (heap && (jvm_flag(jvm, "UseSerialGC") || jvm_flag(jvm, "UseParallelGC")))
		unloading->ignored = UINT32_MAX;
}

void unloading_init(struct unloading *unloading, const struct jvm *jvm)
{
	uint64_t start = jvm_word(jvm, jvm->at.counters), data;
	uint64_t entry = start ? start + jvm_int(jvm, start + FIRST_ENTRY) : 0;
	uint64_t left = start ? min_u64(jvm_int(jvm, start + NR_ENTRIES), MAX_COUNTERS) : 0;
	char name[MAX_NAME];

	for (; left; left--, entry += jvm_int(jvm, entry)) {
		remote_string(jvm->remote, entry + jvm_int(jvm, entry + ENTRY_NAME), name,
			      sizeof(name));
		data = entry + jvm_int(jvm, entry + ENTRY_DATA);
		if (!strcmp(name, "java.cls.unloadedClasses"))
			unloading->addresses[UNLOADED] = data;
		else if (!strcmp(name, "java.cls.loadedClasses"))
			unloading->addresses[LOADED] = data;
	}
	if (!unloading->addresses[UNLOADED])
		count_collections(unloading, jvm);
	unloading->counts[UNLOADED] = jvm_word(jvm, unloading->addresses[UNLOADED]);
	unloading->counts[LOADED] = jvm_word(jvm, unloading->addresses[LOADED]);
}

void unloading_poll(struct unloading *unloading, const struct jvm *jvm)
{
	uint64_t counts[ARRAY_SIZE(unloading->counts)];

	if (!unloading->addresses[UNLOADED] ||
	    !remote_read_words(jvm->remote, unloading->addresses, counts, ARRAY_SIZE(counts)))
		return;
	if ((counts[UNLOADED] ^ unloading->counts[UNLOADED]) & ~unloading->ignored)
		unloading->unloaded_ns = now_ns();
	if ((counts[LOADED] ^ unloading->counts[LOADED]) & ~unloading->ignored)
		unloading->reused_ns = unloading->unloaded_ns;
	memcpy(unloading->counts, counts, sizeof(counts));
}
