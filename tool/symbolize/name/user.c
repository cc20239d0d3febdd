// SPDX-License-Identifier: GPL-2.0
/* Turns addresses into frames: from symbols, a perf map, or else the file's name. */
#include <inttypes.h>
#include <stdlib.h>

#include "symbolize/name/demangle.h"
#include "symbolize/name/user.h"
#include "symbolize/runtime/jit.h"

#define MAX_INLINED 32
#define MAX_KEPT_FRAMES 8192 /* of one file */

/* Some JITs keep their code in a file of their own. */
static bool is_generated(struct binaries *binaries, const struct mapping *mapping)
{
	return mapping && (!mapping->binary || !binary_image(binaries, mapping->binary));
}

bool call_list_has_jit_code(const struct call_list *list, struct binaries *binaries,
			    const struct process *process)
{
	size_t i;

	for (i = 0; i < list->count; i++)
		if (is_generated(binaries, process_mapping(process, call_site(list->calls[i]))))
			return true;
	return false;
}

static void set_symbol(struct frame *frame, const char *name, uint64_t offset)
{
	frame->name = name;
	frame->offset = offset;
	frame->has_symbol = true;
}

static void set_offset_name(struct frame *frame, uint64_t offset)
{
	frame->name = intern_name_printf("%s+0x%" PRIx64, base_name(frame->dso), offset);
}

/* Adds the functions that were inlined into @frame, and gives it its own line. */
static void add_lines(struct frames *frames, struct frame *frame, struct lines *lines,
		      uint64_t address)
{
	struct source_line origins[MAX_INLINED];
	size_t count = lines_find(lines, address, origins, MAX_INLINED), i;
	struct frame inlined;

	for (i = 0; i < count; i++) {
		frame->file = origins[i].file ? intern_name(origins[i].file) : NULL;
		frame->line = origins[i].line;
		if (!origins[i].function)
			continue;
		inlined = *frame;
		inlined.inlined = true;
		set_symbol(&inlined, demangle(origins[i].function), 0);
		*APPEND(frames->items, frames->count) = inlined;
	}
}

static const char *build_id_text(const struct build_id *id)
{
	char text[2 * MAX_BUILD_ID_SIZE];
	size_t i;

	for (i = 0; i < 2 * id->size; i++)
		text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	return id->size ? intern_name_n(text, i) : NULL;
}

/* @site lies in the instruction, and frame->address just after it, or on it. */
static void name_in_file(struct frames *frames, struct frame *frame, const struct image *image,
			 const struct mapping *mapping, uint64_t site)
{
	uint64_t offset = site - mapping->start + mapping->offset, address, start;
	uint64_t past = frame->address - site;
	const char *symbol;

	frame->dso = intern_name(mapping->binary->path);
	frame->build_id = image ? build_id_text(&image->build_id) : NULL;
	if (!image || !image_address(image, offset, &address)) {
		set_offset_name(frame, offset + past);
		return;
	}
	symbol = symbols_find(&image->symbols, address, &start);
	if (symbol)
		set_symbol(frame, demangle(symbol), address + past - start);
	else
		set_offset_name(frame, address + past);
	add_lines(frames, frame, image->lines, address);
}

/* Returns NULL for a file with lines, where one call can have several frames. */
static struct frame *get_kept_frame(const struct mapping *mapping, uint64_t call)
{
	uint64_t key = call - mapping->start + mapping->offset;
	struct binary *binary = mapping->binary;

	if (!binary || !binary->image || binary->image->lines)
		return NULL;
	if (binary->frames_sweeps != names_sweeps || binary->frames.count == MAX_KEPT_FRAMES)
		map_clear(&binary->frames);
	binary->frames_sweeps = names_sweeps;
	return map_get(&binary->frames, &key, sizeof(key), sizeof(struct frame), NULL);
}

static void name_call(struct frames *frames, uint64_t call, struct binaries *binaries,
		      const struct process *process, struct perfmap *perfmap)
{
	uint64_t site = call_site(call), start;
	const struct mapping *mapping = process_mapping(process, site);
	struct frame *kept = mapping ? get_kept_frame(mapping, call) : NULL, frame;
	const char *generated;

	if (kept && kept->name) {
		kept->address = call & ~CALL_EXACT;
		*APPEND(frames->items, frames->count) = *kept;
		return;
	}
	frame = (struct frame){ .address = call & ~CALL_EXACT,
				.name = intern_constant(DSO_UNKNOWN),
				.dso = intern_constant(mapping ? DSO_JIT : DSO_UNKNOWN) };
	generated = is_generated(binaries, mapping) ? perfmap_find(perfmap, site, &start) : NULL;
	if (generated)
		set_symbol(&frame, demangle(generated), frame.address - start);
	else if (mapping && mapping->binary)
		name_in_file(frames, &frame, binary_image(binaries, mapping->binary), mapping,
			     site);
	if (kept)
		*kept = frame;
	*APPEND(frames->items, frames->count) = frame;
}

struct stack *name_calls(const struct call_list *list, struct binaries *binaries,
			 const struct process *process, struct perfmap *perfmap,
			 struct runtime *jit_runtime)
{
	struct frames frames = { 0 };
	struct stack *stack;
	size_t i;

	for (i = 0; i < list->count; i++)
		if (!jit_name_call(jit_runtime, list->calls[i], &frames))
			name_call(&frames, list->calls[i], binaries, process, perfmap);
	stack = stack_create(frames.items, frames.count, list->truncation);
	free(frames.items);
	return stack;
}
