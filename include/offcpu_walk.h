/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk that struct offcpu_walk describes. The module runs it on the current thread, and the
 * reader on a thread that is still asleep at the end. This file is no part of the ABI.
 *
 * Neither the offsets nor the memory are trusted. An offset is one byte and a window is larger
 * than any, so no offset needs a check. Every loop has a constant bound.
 */
#ifndef OFFCPU_WALK_H
#define OFFCPU_WALK_H

#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#endif

#include "offcpu.h"

#define WALK_WINDOW (256 + 8)
#define WALK_SPECIFIC_KEYS 32
#define WALK_MAX_STATES 512
#define WALK_MAX_NAME 1024
#define WALK_MAX_TABLE 8192
#define WALK_RECENT 16
#define WALK_SENT 1024
/* What a code object costs besides its bytes. */
#define WALK_CODE_COST 128
#define WALK_BUDGET (96U << 10)

struct walker {
	struct offcpu_walk walk;
	__u64 salt; /* of the keys */
	__u32 max_frames; /* at most OFFCPU_MAX_WALK_FRAMES */
	__u32 budget; /* for the bytes of code objects */

	__u8 window[WALK_WINDOW];
	__u64 specific[WALK_SPECIFIC_KEYS];
	struct {
		__u64 address, key;
	} recent[WALK_RECENT]; /* in this walk */
	__u64 sent[WALK_SENT]; /* keys that the reader has had the code for */
	/* The slots of sent that the last walk has filled. */
	__u16 newly_sent[OFFCPU_MAX_WALK_FRAMES];
	__u32 nr_newly_sent;
	__u64 hash; /* of the last walk's frames; unlike their keys, it does not depend on the salt */
	struct offcpu_code code;
	__u8 bytes[2 * WALK_MAX_NAME + WALK_MAX_TABLE + 8];
};

/* The file that includes this one defines it. It reads all of @size bytes, or fails. */
static bool walk_read(struct walker *walker, void *to, __u64 address, __u32 size);

static inline __u32 walk_max(__u32 a, __u32 b)
{
	return a > b ? a : b;
}

/* Reads an object up to the end of its word at @last. */
static inline bool walk_open(struct walker *walker, __u64 address, __u8 last)
{
	return address && walk_read(walker, walker->window, address, last + sizeof(__u64));
}

static inline __u64 walk_word(const struct walker *walker, __u8 offset)
{
	__u64 word;

	memcpy(&word, walker->window + offset, sizeof(word));
	return word;
}

/* Returns 0 if the word cannot be read. */
static inline __u64 walk_follow(struct walker *walker, __u64 address, __u32 offset)
{
	__u64 word;

	return address && walk_read(walker, &word, address + offset, sizeof(word)) ? word : 0;
}

/* A state that another thread has prepared has that thread's ID, and no frame yet. */
static inline __u64 walk_frame_of(struct walker *walker, __u64 state, __u64 self, __u64 *next)
{
	const struct offcpu_walk *walk = &walker->walk;
	__u64 frame;

	*next = 0;
	if (state % sizeof(__u64) ||
	    !walk_open(walker, state,
		       walk_max(walk_max(walk->state.thread, walk->state.frame), walk->state.next)))
		return 0;
	*next = walk_word(walker, walk->state.next);
	if (walk_word(walker, walk->state.thread) != self)
		return 0;
	frame = walk_word(walker, walk->state.frame);
	return walk->flags & OFFCPU_WALK_INDIRECT ? walk_follow(walker, frame, walk->state.inner) :
						    frame;
}

static inline __u64 walk_search_specific(struct walker *walker, __u64 array, __u64 self)
{
	__u64 frame = 0, next;
	unsigned int i;

	if (!array || !walk_read(walker, walker->specific, array, sizeof(walker->specific)))
		return 0;
	/* glibc has a small serial number before each value. */
	for (i = 0; i < WALK_SPECIFIC_KEYS && !frame; i++)
		if (walker->specific[i] >> 16)
			frame = walk_frame_of(walker, walker->specific[i], self, &next);
	return frame;
}

/* The innermost frame of the thread whose pthread_self() is @self, or 0. */
static inline __u64 walk_first_frame(struct walker *walker, __u64 self)
{
	const struct offcpu_walk *walk = &walker->walk;
	__u64 frame = 0, state;
	unsigned int i;

	if (walk->flags & OFFCPU_WALK_FUNCTIONS)
		return walk_follow(walker, walk->list, 0);
	if (!walk->list) {
		frame = walk_search_specific(walker, self + walk->thread.specific, self);
		if (frame || !walk->thread.specific_pointer)
			return frame;
		return walk_search_specific(
			walker, walk_follow(walker, self, walk->thread.specific_pointer), self);
	}
	state = walk_follow(walker, walk_follow(walker, walk->list, 0), walk->state.first);
	for (i = 0; state && !frame && i < WALK_MAX_STATES; i++)
		frame = walk_frame_of(walker, state, self, &state);
	return frame;
}

/* Adds string number @index of the code. One that is too long is cut, and has no terminator. */
static inline bool walk_add_string(struct walker *walker, __u32 *used, unsigned int index,
				   __u64 address, __u32 most)
{
	const struct offcpu_walk_string *type = index == OFFCPU_CODE_LINES ? &walker->walk.bytes :
									     &walker->walk.text;
	__u32 unit = 1, data = type->data;
	__u64 size;

	if (!walk_open(walker, address, walk_max(type->length, type->flags)))
		return false;
	walker->code.flags[index] = type->wide_data ? walker->window[type->flags] : 0;
	if (type->wide_data && !(walker->code.flags[index] & type->narrow_bit)) {
		data = type->wide_data;
		unit = walker->code.flags[index] >> (type->unit_shift & 7) & 7;
	}
	size = (walk_word(walker, type->length) + 1) * unit;
	size = size < most ? size : most;
	if (!walk_read(walker, walker->bytes + *used, address + data, size))
		return false;
	walker->code.sizes[index] = size;
	*used += size;
	return true;
}

static inline __u64 walk_hash(__u64 hash, const void *bytes, __u32 size)
{
	__u64 word;
	__u32 i;

	for (i = 0; i < size; i += sizeof(word)) {
		memcpy(&word, (const char *)bytes + i, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 29;
	}
	return hash;
}

/* What the salt adds to a key. It leaves the lowest bit set, so no key is 0. */
static inline __u64 walk_salt_bits(const struct walker *walker)
{
	return walk_hash(0, &walker->salt, sizeof(walker->salt)) & ~(__u64)1;
}

/* The window has the function. A builtin one is shorter, so what seems to be its file is another object's. */
static inline void walk_adjust_function(struct walker *walker, __u64 *strings)
{
	const struct offcpu_walk *walk = &walker->walk;

	walker->code.first_line = 0;
	if (walker->window[0] == walk->function.builtin)
		strings[OFFCPU_CODE_FILE] = 0;
	strings[OFFCPU_CODE_LINES] = walk_follow(walker, strings[OFFCPU_CODE_LINES],
						 walk->function.class_name);
}

/* A builtin function's frame has no instruction, and any line would keep like waits from being alike. */
static inline __s32 walk_line(struct walker *walker, __u64 function, __u64 instruction)
{
	if (!function || (__u8)walk_follow(walker, function, 0) == walker->walk.function.builtin)
		return 0;
	return (__s32)walk_follow(walker, instruction, walker->walk.function.line);
}

/*
 * Fills walker->code and ->bytes, and returns their key, or 0. The key is made from the contents,
 * because the address of a code object that was freed soon serves another.
 */
static inline __u64 walk_read_code(struct walker *walker, __u64 address, __u32 *size)
{
	const struct offcpu_walk *walk = &walker->walk;
	__u64 strings[OFFCPU_CODE_STRINGS], key;
	bool has_functions = walk->flags & OFFCPU_WALK_FUNCTIONS;
	__u32 last = walk->code.first_line, used = 0;
	unsigned int i;

	for (i = 0; i < OFFCPU_CODE_STRINGS; i++)
		last = walk_max(last, walk->code.strings[i]);
	if (!walk_open(walker, address, last))
		return 0;
	memset(&walker->code, 0, sizeof(walker->code));
	walker->code.first_line = walk_word(walker, walk->code.first_line);
	for (i = 0; i < OFFCPU_CODE_STRINGS; i++)
		strings[i] = walk_word(walker, walk->code.strings[i]);
	if (has_functions)
		walk_adjust_function(walker, strings);
	for (i = 0; i < OFFCPU_CODE_STRINGS; i++)
		if ((strings[i] || !has_functions) &&
		    !walk_add_string(walker, &used, i, strings[i],
				     i == OFFCPU_CODE_LINES ? WALK_MAX_TABLE : WALK_MAX_NAME))
			return 0;
	memset(walker->bytes + used, 0, 8);
	*size = (used + 7) & ~7U;
	key = walk_hash(0, &walker->code, sizeof(walker->code));
	return (walk_hash(key, walker->bytes, *size) | 1) ^ walk_salt_bits(walker);
}

/* Sets frame->key, and if the reader has not had the code, frame->code_size. */
static inline enum offcpu_stack_end walk_identify(struct walker *walker, __u64 address,
						  struct offcpu_frame *frame)
{
	unsigned int slot = (address >> 4 ^ address >> 8) % WALK_RECENT;
	__u32 size;

	if (address && walker->recent[slot].address == address) {
		frame->key = walker->recent[slot].key;
		return OFFCPU_END_WHOLE;
	}
	if (!walker->budget)
		return OFFCPU_END_LIMIT;
	frame->key = walk_read_code(walker, address, &size);
	if (!frame->key)
		return OFFCPU_END_FAULT;
	walker->budget -= size + WALK_CODE_COST < walker->budget ? size + WALK_CODE_COST :
								   walker->budget;
	walker->recent[slot].address = address;
	walker->recent[slot].key = frame->key;
	if (walker->sent[(frame->key >> 32) % WALK_SENT] != frame->key)
		frame->code_size = sizeof(walker->code) + size;
	return OFFCPU_END_WHOLE;
}

static inline void walk_hash_frame(struct walker *walker, const struct offcpu_frame *frame)
{
	const __u64 words[] = { frame->key ? frame->key ^ walk_salt_bits(walker) : 0,
				(__u64)frame->mark << 32 | (__u32)frame->position };

	walker->hash = walk_hash(walker->hash, words, sizeof(words));
}

/*
 * Writes the frames from @address on to @out, which is never read, and sets *@size. The caller
 * must hand all that was written to the reader, or call walk_take_back(): later walks leave that code out.
 */
static inline enum offcpu_stack_end walk_frames(struct walker *walker, __u64 address, char *out,
						__u32 room, __u32 *size)
{
	const struct offcpu_walk *walk = &walker->walk;
	__u8 last = walk_max(walk_max(walk->frame.caller, walk->frame.code),
			     walk_max(walk->frame.position, walk->frame.mark));
	bool has_functions = walk->flags & OFFCPU_WALK_FUNCTIONS;
	enum offcpu_stack_end end;
	struct offcpu_frame frame;
	__u32 count, slot;
	__u64 code;

	memset(walker->recent, 0, sizeof(walker->recent));
	walker->nr_newly_sent = 0;
	walker->hash = 0;
	for (*size = 0, count = 0; address; count++) {
		if (count == walker->max_frames)
			return OFFCPU_END_LIMIT;
		if (!walk_open(walker, address, last))
			return OFFCPU_END_FAULT;
		memset(&frame, 0, sizeof(frame));
		address = walk_word(walker, walk->frame.caller);
		code = walk_word(walker, walk->frame.code) & ~(__u64)3;
		frame.mark = walker->window[walk->frame.mark];
		frame.position = walk_word(walker, walk->frame.position) -
				 (walk->flags & OFFCPU_WALK_POINTER ? code : 0);
		if (has_functions)
			frame.position = walk_line(walker, code,
						   walk_word(walker, walk->frame.position));
		if (has_functions ? code :
				    !walk->frame.codeless || frame.mark < walk->frame.codeless) {
			end = walk_identify(walker, code, &frame);
			if (end != OFFCPU_END_WHOLE)
				return end;
		}
		if (sizeof(frame) + frame.code_size > room - *size)
			return OFFCPU_END_RING;
		memcpy(out + *size, &frame, sizeof(frame));
		*size += sizeof(frame);
		walk_hash_frame(walker, &frame);
		if (!frame.code_size)
			continue;
		memcpy(out + *size, &walker->code, sizeof(walker->code));
		memcpy(out + *size + sizeof(walker->code), walker->bytes,
		       frame.code_size - sizeof(walker->code));
		*size += frame.code_size;
		slot = (frame.key >> 32) % WALK_SENT;
		walker->sent[slot] = frame.key;
		walker->newly_sent[walker->nr_newly_sent++] = slot;
	}
	return OFFCPU_END_WHOLE;
}

/* The reader will not get the frames of the last walk. */
static inline void walk_take_back(struct walker *walker)
{
	while (walker->nr_newly_sent)
		walker->sent[walker->newly_sent[--walker->nr_newly_sent]] = 0;
}

/* The ID of the thread that has the interpreter's lock, as its own process knows it, or 0. */
static inline __u32 walk_holder(struct walker *walker)
{
	const struct offcpu_walk *walk = &walker->walk;
	__u64 self = walk_follow(walker, walk_follow(walker, walk->holder, 0), walk->state.thread);

	return walk_follow(walker, self, walk->thread.tid);
}

#endif
