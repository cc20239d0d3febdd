// SPDX-License-Identifier: GPL-2.0
/* Reads .gopclntab, in the layouts of Go 1.18 and of Go 1.20 and later. */
#include <stdlib.h>

#include "symbolize/elf/go.h"
#include "util/bytes.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
/* What the two have in common, for any quantum. */
#define HEADER_MASK 0xfffafffffffffffeULL

/* Offsets in a function's entry. */
#define NAME_AT 4
#define FRAME_SIZES_AT 16
#define FLAGS_AT_1_18 37
#define FLAGS_AT_1_20 41

#define MODULE_TEXT_AT 176

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

#define MAX_STEPS 100000

static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
	struct bytes in = bytes_at(table->section.data, table->section.size, offset);

	return bytes_unsigned(&in, size);
}

/* Index table->count gives the end of the last function. */
static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	return table->text + number_at(table, table->functions + 8 * index, 4);
}

static uint64_t field_of(const struct go_table *table, uint64_t index, size_t at, size_t size)
{
	uint64_t entry = number_at(table, table->functions + 8 * index + 4, 4);

	return number_at(table, table->functions + entry + at, size);
}

/* From Go 1.26 the table leaves this to the runtime's own record, which points back at it. */
static uint64_t text_from_module(const struct go_table *table, struct elf_file *file)
{
	struct section module = elf_file_section(file, ".go.module");
	struct bytes first = bytes_at(module.data, module.size, 0);
	struct bytes text = bytes_at(module.data, module.size, MODULE_TEXT_AT);

	return bytes_unsigned(&first, 8) == table->section.address ? bytes_unsigned(&text, 8) : 0;
}

/* The C linker merges the table of a PIE into another section. It starts with its magic, two zeros, the quantum and 8. */
static struct section find_merged(struct elf_file *file)
{
	struct section all = { NULL };
	uint64_t header, offset;

	if (elf_file_find(file, ".go.buildinfo"))
		all = elf_file_section(file, ".data.rel.ro");
	for (offset = 0; all.data && offset + sizeof(header) <= all.size;
	     offset += sizeof(header)) {
		memcpy(&header, (char *)all.data + offset, sizeof(header));
		if ((header & HEADER_MASK) == (MAGIC_1_18 | 8ULL << 56))
			return (struct section){ (char *)all.data + offset, all.size - offset,
						 all.address + offset };
	}
	return (struct section){ NULL };
}

void go_table_init(struct go_table *table, struct elf_file *file)
{
	Elf_Scn *scn = elf_file_find(file, ".gopclntab") ?:
			       elf_file_find(file, ".data.rel.ro.gopclntab");
	uint64_t magic;

	*table = (struct go_table){ .section = section_copy(scn ? elf_file_read(file, scn) :
								  find_merged(file)) };
	magic = number_at(table, 0, 4);
	table->text = number_at(table, 24, 8) ?: text_from_module(table, file);
	/* Where the start of the text is left to a relocation, nothing here can be placed. */
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || number_at(table, 7, 1) != 8 ||
	    !table->text)
		return;
	table->quantum = number_at(table, 6, 1) ?: 1;
	table->flags_at = magic == MAGIC_1_18 ? FLAGS_AT_1_18 : FLAGS_AT_1_20;
	table->count = min_u64(number_at(table, 8, 8), table->section.size / table->flags_at);
	table->names = number_at(table, 32, 8);
	table->values = number_at(table, 56, 8);
	table->functions = number_at(table, 64, 8);
}

void go_table_deinit(struct go_table *table)
{
	free(table->section.data);
}

static const char *name_of(const struct go_table *table, uint64_t index)
{
	struct bytes name = bytes_at(table->section.data, table->section.size,
				     table->names + field_of(table, index, NAME_AT, 4));

	name.left = min_u64(name.left, 4096);
	return bytes_string(&name);
}

void go_add_symbols(const struct go_table *table, struct symbols *symbols)
{
	uint64_t i;

	for (i = 0; i < table->count; i++)
		symbols_add(symbols, start_of(table, i),
			    start_of(table, i + 1) - start_of(table, i), name_of(table, i), 0);
}

/* These two leave a goroutine for the top of the thread's own stack, and never return. */
static bool enters_scheduler(const char *name)
{
	return !strcmp(name, "runtime.mcall") || !strcmp(name, "runtime.morestack");
}

/* A run of pairs: a change of the value, in zigzag form, and for how many quanta it holds. */
static bool frame_size_at(struct bytes in, uint64_t offset, uint64_t *size)
{
	uint64_t change, covered = 0;
	unsigned int step;

	*size = UINT64_MAX;
	for (step = 0; step < MAX_STEPS; step++) {
		change = bytes_uleb(&in);
		if (in.broken || (step && !change))
			break;
		*size += change & 1 ? ~(change >> 1) : change >> 1;
		covered += bytes_uleb(&in);
		if (offset < covered)
			return *size < UINT32_MAX;
	}
	return false;
}

bool go_find_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
	uint64_t low = 0, high = table->count, middle, sizes, flags;

	if (!high || address < start_of(table, 0) || address >= start_of(table, high))
		return false;
	while (high - low > 1) {
		middle = (low + high) / 2;
		if (start_of(table, middle) > address)
			high = middle;
		else
			low = middle;
	}
	flags = field_of(table, low, table->flags_at, 1);
	frame->switches_stack = flags & FLAG_WRITES_SP;
	frame->outermost = flags & FLAG_TOP_FRAME ||
			   (frame->switches_stack && enters_scheduler(name_of(table, low)));
	sizes = field_of(table, low, FRAME_SIZES_AT, 4);
	return sizes &&
	       frame_size_at(bytes_at(table->section.data, table->section.size,
				      table->values + sizes),
			     (address - start_of(table, low)) / table->quantum, &frame->size);
}
