// SPDX-License-Identifier: GPL-2.0
/* Each walk starts with nothing sent, so its field has all of its code. */
#include <stdlib.h>

#include "offcpu_walk.h"
#include "symbolize/runtime/sleeper_walk.h"

/* The budget can be passed by one code object. */
#define MAX_FIELD_SIZE \
	(WALK_BUDGET + sizeof(struct walker) + OFFCPU_MAX_WALK_FRAMES * sizeof(struct offcpu_frame))

struct sleeper {
	struct walker walker;
	read_memory *read;
	void *context;
};

static bool walk_read(struct walker *walker, void *to, __u64 address, __u32 size)
{
	struct sleeper *sleeper = (struct sleeper *)walker;

	return size && sleeper->read(sleeper->context, to, address, size);
}

static struct sleeper *create(const struct offcpu_walk *walk, uint32_t max_frames,
			      read_memory *read, void *context)
{
	struct sleeper *sleeper = xzalloc(sizeof(*sleeper));

	sleeper->read = read;
	sleeper->context = context;
	sleeper->walker.walk = *walk;
	sleeper->walker.max_frames = max_frames;
	sleeper->walker.budget = WALK_BUDGET;
	return sleeper;
}

void walk_one_frame(const struct offcpu_walk *walk, uint64_t address, read_memory *read,
		    void *context, struct buffer *out)
{
	struct sleeper *sleeper = create(walk, 1, read, context);
	__u32 size;

	walk_frames(&sleeper->walker, address, buffer_reserve(out, sizeof(struct walker)),
		    sizeof(struct walker), &size);
	out->size += size;
	free(sleeper);
}

void sleeper_walk(const struct offcpu_needs_walk *needs, read_memory *read, void *context,
		  struct buffer *out)
{
	struct sleeper *sleeper = create(&needs->walk, OFFCPU_MAX_WALK_FRAMES, read, context);
	struct {
		struct offcpu_field field;
		struct offcpu_frames frames;
	} start = { .field.id = OFFCPU_FIELD_FRAMES, .frames.tag = needs->walk.tag };
	char *frames = xrealloc(NULL, MAX_FIELD_SIZE);
	uint64_t first;
	__u32 size;

	first = walk_first_frame(&sleeper->walker, needs->self);
	if (first) {
		start.field.detail = walk_frames(&sleeper->walker, first, frames, MAX_FIELD_SIZE,
						 &size);
		start.field.size = sizeof(start) + size;
		buffer_add(out, &start, sizeof(start));
		buffer_add(out, frames, size);
	}
	free(frames);
	free(sleeper);
}
