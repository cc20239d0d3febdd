/* SPDX-License-Identifier: GPL-2.0 */
/* Appends fields to a record. The reader can write to its memory, so nothing there is trusted. */
#ifndef OFFCPU_CORE_FIELDS_H
#define OFFCPU_CORE_FIELDS_H

#include <linux/string.h>

#include "offcpu.h"

#define WAIT_FIELDS_OFFSET (sizeof(struct offcpu_record) + sizeof(struct offcpu_wait))

/* Room for a record's writer, which would be too much for the stack of a deep sleeper. */
struct workspace {
	unsigned long calls[OFFCPU_MAX_KERNEL_FRAMES];
	struct offcpu_regs regs;
};

struct record {
	void *start;
	u32 size;
	u32 room; /* the most that size may become */
	u32 copy_room; /* the same, for a copy of the user stack */
	u32 image; /* for the header */
	bool is_unique; /* the reader needs each such record, even if it says nothing new */
	u32 frames_offset; /* where its last field begins, if that has an interpreter's frames; or 0 */
	u64 frames_hash; /* of what those frames mean, which their bytes do not show */
	struct workspace *space;
};

/* Where the next field's contents go. */
static inline void *record_next(const struct record *record)
{
	return record->start + record->size + sizeof(struct offcpu_field);
}

/* How long they may be, if the record is to stay within @room. */
static inline u32 record_space(const struct record *record, u32 room)
{
	u32 used = record->size + sizeof(struct offcpu_field);

	return room > used ? room - used : 0;
}

/* Adds the field whose @size bytes, a multiple of 8, are at record_next(). */
static inline void record_close_field(struct record *record, u16 id, u16 detail, u32 size)
{
	struct offcpu_field *field = record->start + record->size;

	size += sizeof(*field);
	*field = (struct offcpu_field){ .size = size, .id = id, .detail = detail };
	record->size += size;
}

static inline bool record_add_field(struct record *record, u16 id, u16 detail, const void *data,
				    u32 size)
{
	if (record->size + sizeof(struct offcpu_field) + size > record->room)
		return false;
	memcpy(record_next(record), data, size);
	record_close_field(record, id, detail, size);
	return true;
}

#endif
