// SPDX-License-Identifier: GPL-2.0
/* A bad ELF file or unwind table costs its own names and one warning, and nothing else. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"
#include "symbolize/name/demangle.h"
#include "symbolize/unwind/dwarf.h"

#define WORDS 64

static struct stack *stack_at(struct fixture *fixture, uint64_t offset, uint64_t caller)
{
	uint64_t word = caller ? FIXTURE_CODE + caller : 0;

	return fixture_stack(fixture, FIXTURE_PID, FIXTURE_CODE + offset, &word, sizeof(word),
			     false);
}

static const char *name_at(struct fixture *fixture, uint64_t offset)
{
	return stack_at(fixture, offset, 0)->frames[0].name;
}

static void load(struct fixture *fixture, const void *bytes, size_t size)
{
	fixture_restart(fixture);
	fixture_write("program", bytes, size);
	fixture_map(fixture, FIXTURE_PID, "program");
}

/* In a 64-bit file. */
static Elf64_Shdr *section_header(const struct buffer *file, const char *name)
{
	const Elf64_Ehdr *header = (void *)file->data;
	Elf64_Shdr *sections = (void *)(file->data + header->e_shoff), *section = sections;
	const char *names = file->data + sections[header->e_shstrndx].sh_offset;

	while (strcmp(names + section->sh_name, name) != 0)
		assert_true(++section < sections + header->e_shnum);
	return section;
}

/* These programs are linked so that code has its offset for its address. */
static uint64_t offset_of(const char *program, const char *function)
{
	struct buffer file = fixture_program(program);
	const Elf64_Shdr *table = section_header(&file, ".symtab");
	const char *names = file.data + section_header(&file, ".strtab")->sh_offset;
	const Elf64_Sym *symbol = (void *)(file.data + table->sh_offset);
	uint64_t offset;

	for (; strcmp(names + symbol->st_name, function) != 0; symbol++)
		assert_true((char *)(symbol + 1) < file.data + table->sh_offset + table->sh_size);
	offset = symbol->st_value;
	buffer_deinit(&file);
	return offset;
}

/* Unwinds from many places, over stacks of plausible words. Returns whether any had a name. */
static bool exercise(struct fixture *fixture, uint64_t code_size, bool is_32bit)
{
	size_t word_size = is_32bit ? 4 : 8, i, j;
	char words[WORDS * 8];
	struct stack *stack;
	bool named = false;
	uint64_t word = 0;

	for (i = 0; i < 24; i++) {
		for (j = 0; j <= WORDS; j++) {
			memcpy(words + j % WORDS * word_size, &word, word_size);
			word = j % 3 == 2 ?
				       FIXTURE_STACK + 8 * fixture_random(fixture, WORDS) :
				       FIXTURE_CODE + 0x1000 + fixture_random(fixture, code_size);
		}
		stack = fixture_stack(fixture, FIXTURE_PID, word, words, WORDS * word_size,
				      is_32bit);
		assert_true(stack->count > 0);
		named |= stack->frames[0].has_symbol;
	}
	return named;
}

/* Damages the section, or with NULL, the whole file. */
static void mutate(struct fixture *fixture, const char *program, const char *section,
		   unsigned int rounds)
{
	struct buffer file = fixture_program(program);
	const Elf64_Shdr *header = section ? section_header(&file, section) : NULL;
	bool is_32bit = file.data[EI_CLASS] == ELFCLASS32;
	uint64_t code_size = is_32bit ? 0x400 : section_header(&file, ".text")->sh_size;
	unsigned int named = 0, round;
	char *copy;

	for (round = 0; round < rounds; round++) {
		copy = xcopy(file.data, file.size);
		if (header)
			fixture_damage(fixture, copy + header->sh_offset,
				       min_u64(header->sh_size, round % 2 ? 128 : UINT64_MAX));
		else if (round % 3 == 0)
			fixture_damage(fixture, copy, 1024);
		else if (round % 3 == 1)
			fixture_damage(fixture, copy + file.size - 2560, 2560);
		else
			fixture_damage(fixture, copy, file.size);
		load(fixture, copy, file.size);
		free(copy);
		named += exercise(fixture, code_size, is_32bit);
		assert_in_range(fixture_take_warnings(), 0, 1);
	}
	/* Or the damage would never get past the first check. */
	assert_true(named > rounds / 4);
	buffer_deinit(&file);
}

static void damaged_headers(void **state)
{
	mutate(*state, "chain-pie", NULL, 400);
	mutate(*state, "chain-32", NULL, 300);
}

static void damaged_tables(void **state)
{
	mutate(*state, "chain-pie", ".eh_frame", 500);
	mutate(*state, "loops.so", ".eh_frame", 50);
	mutate(*state, "chain-debug-frame", ".debug_frame", 200);
	mutate(*state, "names-go", ".gopclntab", 40);
}

static void damaged_symbols(void **state)
{
	mutate(*state, "chain-pie", ".symtab", 100);
	mutate(*state, "chain-pie", ".strtab", 50);
	mutate(*state, "chain-exported.mini", ".gnu_debugdata", 50);
}

static void damaged_lines(void **state)
{
	static const char *const sections[] = { NULL, ".debug_info", ".debug_abbrev", ".debug_line",
						".debug_aranges" };
	struct fixture *fixture = *state;
	size_t i;

	fixture->processes.binaries.options.lines = true;
	for (i = 0; i < ARRAY_SIZE(sections); i++)
		mutate(fixture, "chain-pie", sections[i], 100);
}

static void file_cut_short_has_one_warning_and_no_false_name(void **state)
{
	struct buffer file = fixture_program("chain-pie");
	uint64_t inner = offset_of("chain-pie", "inner");
	size_t size;

	for (size = 1; size < file.size; size += 499) {
		load(*state, file.data, size);
		assert_true(starts_with(name_at(*state, inner), "program+0x"));
		fixture_expect_warning("/program: it is ");
	}
	buffer_deinit(&file);
}

static void file_without_section_headers_still_unwinds(void **state)
{
	struct buffer file = fixture_program("loops.so");
	uint64_t sound = offset_of("loops.so", "sound");
	Elf64_Ehdr *header = (void *)file.data;

	header->e_shoff = 0;
	header->e_shnum = 0;
	header->e_shstrndx = 0;
	load(*state, file.data, file.size);
	assert_int_equal(stack_at(*state, sound, sound + 3)->count, 2);
	buffer_deinit(&file);
}

static void huge_sections_are_not_read(void **state)
{
	static const char *const sections[] = { ".symtab", ".strtab", ".eh_frame", ".shstrtab" };
	struct fixture *fixture = *state;
	struct buffer file;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(sections); i++) {
		file = fixture_program("chain-pie");
		section_header(&file, sections[i])->sh_size = 24ULL << 32;
		fixture_restart(fixture);
		fixture_write("program", file.data, file.size);
		assert_int_equal(truncate("program", 25ULL << 32), 0);
		fixture_map(fixture, FIXTURE_PID, "program");
		name_at(fixture, offset_of("chain-pie", "inner"));
		fixture_expect_warning("too large");
		buffer_deinit(&file);
	}
}

static void hostile_rules_end_the_stack(void **state)
{
	static const char *const functions[] = { "jumps_back",	    "divides",
						 "pops_nothing",    "pushes_much",
						 "wild_register",   "remembers_much",
						 "restores_nothing" };
	struct buffer file = fixture_program("loops.so");
	uint64_t sound = offset_of("loops.so", "sound"), at;
	struct stack *stack;
	size_t i;

	load(*state, file.data, file.size);
	assert_int_equal(stack_at(*state, sound, sound + 3)->count, 2);
	for (i = 0; i < ARRAY_SIZE(functions); i++) {
		stack = stack_at(*state, offset_of("loops.so", functions[i]), sound + 3);
		assert_string_equal(stack->frames[0].name, functions[i]);
		assert_int_equal(stack->count, 1);
		assert_int_not_equal(stack->truncation, NOT_TRUNCATED);
	}
	for (i = 0; i < 2; i++) {
		at = offset_of("loops.so", i ? "signals_itself" : "stands_still");
		stack = stack_at(*state, at, at + 3);
		assert_in_range(stack->count, 1, 2);
		assert_int_not_equal(stack->truncation, NOT_TRUNCATED);
	}
	buffer_deinit(&file);
}

static void stack_seen_before_is_not_unwound_again(void **state)
{
	struct buffer file = fixture_program("loops.so");
	uint64_t sound = offset_of("loops.so", "sound"), other = offset_of("loops.so", "divides");
	struct fixture *fixture = *state;
	size_t i;

	load(fixture, file.data, file.size);
	for (i = 0; i < 10; i++)
		assert_string_equal(
			stack_at(fixture, sound, (i % 2 ? other : sound) + 3)->frames[1].name,
			i % 2 ? "divides" : "sound");
	assert_int_equal(fixture->stacks.unwinds, 2);
	buffer_deinit(&file);
}

static void expect_same_step(const struct snapshot *given, const struct fde *fde, uint64_t address,
			     const struct simple_step *simple)
{
	struct snapshot slow = *given, quick = *given;
	struct frame_state one = { address, FIXTURE_STACK }, other;
	bool stepped;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(one.locations); i++)
		one.locations[i] = (address + i) % 2 ? i : FIXTURE_STACK + 8 * i;
	other = one;
	stepped = dwarf_step(&slow, &one, fde, address);
	assert_int_equal(dwarf_step_simply(&quick, &other, simple), stepped);
	assert_int_equal(quick.logged, slow.logged);
	assert_memory_equal(quick.log, slow.log, slow.logged * sizeof(*slow.log));
	assert_int_equal(other.pc, one.pc);
	if (stepped && one.pc)
		assert_memory_equal(&other, &one, sizeof(one));
	free(slow.log);
	free(quick.log);
}

/* In the C library of this machine. Large frames end beyond the copy, so failures are compared too. */
static void simple_steps_do_what_libunwind_does(void **state)
{
	struct offcpu_regs regs = { .valid = UINT64_MAX };
	struct image_source source = { .root = -1 };
	size_t nr_simple = 0, nr_framed = 0, nr_other = 0, i;
	uint64_t words[WORDS], address;
	struct simple_step simple;
	const char *problem = NULL;
	struct image *image;
	struct fde fde;
	Dl_info libc;

	assert_true(dladdr(gnu_get_libc_version, &libc));
	source.path = (char *)libc.dli_fname;
	source.fd = open(source.path, O_RDONLY);
	image = image_create(&source, &problem);
	for (i = 0; i < WORDS; i++)
		words[i] = i % 11 ? FIXTURE_STACK + 8 * fixture_random(*state, WORDS) : 0;
	memcpy(regs.reg, words + 1, sizeof(regs.reg));
	for (address = 0; address < 2 << 20; address += 37) {
		if (!image_find_fde(image, address, &fde))
			continue;
		if (!dwarf_simplify(&simple, &fde, address)) {
			nr_other++;
			continue;
		}
		nr_simple++;
		nr_framed += simple.base != USER_SP;
		expect_same_step(&(struct snapshot){ &regs,
						     { FIXTURE_STACK, (void *)words,
						       sizeof(words) },
						     sizeof(*words) },
				 &fde, address, &simple);
	}
	assert_true(nr_framed && nr_other && nr_simple > 20 * nr_other);
	image_destroy(image);
	close(source.fd);
}

/* Frames that their frame pointers link, of which the second is one of two. */
static const char *linked_caller(struct fixture *fixture, uint64_t link)
{
	uint64_t framed = offset_of("loops.so", "framed") + FIXTURE_CODE + 3;
	uint64_t words[] = { link, framed, 0, offset_of("loops.so", "sound") + FIXTURE_CODE + 3,
			     0,	   0,	   0, offset_of("loops.so", "also") + FIXTURE_CODE + 3,
			     0 };
	struct stack *stack = fixture_stack(fixture, FIXTURE_PID, framed, words, sizeof(words),
					    false);

	return stack->truncation ? "cut" : stack->frames[2].name;
}

static void threads_share_an_unwind_only_where_it_would_go_alike(void **state)
{
	struct buffer file = fixture_program("loops.so");
	struct fixture *fixture = *state;
	size_t i;

	load(fixture, file.data, file.size);
	for (i = 0; i < 10; i++) {
		fixture->stack = FIXTURE_STACK + i * 0x21000;
		assert_string_equal(linked_caller(fixture, fixture->stack + 16), "sound");
		assert_string_equal(linked_caller(fixture, fixture->stack + 48), "also");
	}
	assert_int_equal(fixture->stacks.unwinds, 2);
	/* The very bytes of the first thread's stack, which here lead out of it. */
	assert_string_equal(linked_caller(fixture, FIXTURE_STACK + 16), "cut");
	fixture->stack = FIXTURE_STACK;
	assert_string_equal(linked_caller(fixture, FIXTURE_STACK + 16), "sound");
	buffer_deinit(&file);
}

/* What lies at the path by now is not what was mapped. */
static void program_swapped_for_a_fifo_or_a_link(void **state)
{
	struct buffer file = fixture_program("chain-pie");
	struct mmap_event mmap_event = { .line = { FIXTURE_CODE, FIXTURE_CODE + FIXTURE_CODE_SIZE,
						   .id = { 1, 1, 1 } } };
	static const char *const paths[] = { "/fifo", "/link", "/loop/program", "/other" };
	struct fixture *fixture = *state;
	size_t i;

	fixture_write("other", file.data, file.size);
	assert_false(mkfifo("fifo", 0600) || symlink("other", "link") || symlink("loop", "loop"));
	for (i = 0; i < ARRAY_SIZE(paths); i++) {
		mmap_event.line.path = paths[i];
		mmap_event.line.executable = true;
		process_map(&fixture->processes, fixture_restart(fixture), &mmap_event);
		assert_non_null(strstr(name_at(fixture, offset_of("chain-pie", "inner")), "+0x"));
		fixture_expect_warning("deleted or replaced");
	}
	buffer_deinit(&file);
}

static bool has_names(struct fixture *fixture, const struct buffer *file)
{
	load(fixture, file->data, file->size);
	return !strcmp(name_at(fixture, offset_of("chain-no-id", "inner")), "inner");
}

static void debuglink_leads_only_to_its_own_regular_file(void **state)
{
	struct buffer file = fixture_program("chain-no-id.linked");
	struct buffer debug = fixture_program("chain-no-id.debug");
	const char *name = "chain-no-id.debug";

	fixture_write(name, debug.data, debug.size);
	assert_true(has_names(*state, &file));

	assert_false(rename(name, "secret") || symlink("secret", name));
	assert_false(has_names(*state, &file));
	assert_false(unlink(name) || mkfifo(name, 0600));
	assert_false(has_names(*state, &file));
	fixture_write(name, debug.data, debug.size + 1);
	assert_false(has_names(*state, &file));
	assert_int_equal(truncate(name, 1ULL << 36), 0);
	assert_false(has_names(*state, &file));

	assert_false(mkdir("chain", 0700) || rename("secret", "chain/no-id.debug"));
	file.data[section_header(&file, ".gnu_debuglink")->sh_offset + strlen("chain")] = '/';
	assert_false(has_names(*state, &file));
	buffer_deinit(&file);
	buffer_deinit(&debug);
}

static bool has_inlined_doze(struct fixture *fixture, const struct buffer *file)
{
	uint64_t inner = offset_of("chain-pie", "inner"), offset;
	bool found = false;

	load(fixture, file->data, file->size);
	for (offset = inner; offset < inner + 64; offset++)
		found |= !strcmp(name_at(fixture, offset), "doze");
	return found;
}

static void shared_debug_file_is_opened_with_the_same_care(void **state)
{
	struct buffer file = fixture_program("chain-pie.dwz");
	struct buffer shared = fixture_program("shared.debug");
	struct fixture *fixture = *state;

	fixture->processes.binaries.options.lines = true;
	fixture_write("shared.debug", shared.data, shared.size);
	assert_true(has_inlined_doze(fixture, &file));
	assert_false(unlink("shared.debug") || mkfifo("shared.debug", 0600));
	assert_false(has_inlined_doze(fixture, &file));
	buffer_deinit(&file);
	buffer_deinit(&shared);
}

/* Go 1.26 moved the start of the code to .go.module. An older program is given that layout. */
static void go_names_with_either_layout(void **state)
{
	struct buffer file = fixture_program("names-go");
	const Elf64_Shdr *table = section_header(&file, ".gopclntab");
	const Elf64_Shdr *spare = section_header(&file, ".noptrdata");
	const Elf64_Shdr *text = section_header(&file, ".text");
	uint64_t entry = ((Elf64_Ehdr *)file.data)->e_entry - text->sh_addr + text->sh_offset;
	uint64_t *header = (void *)(file.data + table->sh_offset);
	uint64_t *module = (void *)(file.data + spare->sh_offset);
	char *names = file.data + section_header(&file, ".shstrtab")->sh_offset;

	load(*state, file.data, file.size);
	assert_string_equal(name_at(*state, entry), "_rt0_amd64_linux");
	if (header[3]) {
		memcpy(names + spare->sh_name, ".go.module", sizeof(".go.module"));
		module[0] = table->sh_addr;
		module[22] = header[3];
		header[3] = 0;
	}
	load(*state, file.data, file.size);
	assert_string_equal(name_at(*state, entry), "_rt0_amd64_linux");
	buffer_deinit(&file);
}

/* Each template argument refers twice to the one before it. */
static void name_that_expands_without_end_stays_mangled(void **state)
{
	struct buffer name = { 0 };
	const char *digit;

	buffer_add_string(&name, "_Z1fI1aI1bE");
	for (digit = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&name, "S0_IS%c_S%c_E", *digit, *digit);
	buffer_add_string(&name, "Evv");
	assert_string_equal(demangle(buffer_string(&name)), name.data);
	assert_string_equal(demangle("_Z1fI1aI1bES0_IS2_S2_EEvv"), "f<a<b>, a<a<b>, a<b> > >");
	buffer_deinit(&name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(damaged_headers),
		fixture_test(damaged_tables),
		fixture_test(damaged_symbols),
		fixture_test(damaged_lines),
		fixture_test(file_cut_short_has_one_warning_and_no_false_name),
		fixture_test(file_without_section_headers_still_unwinds),
		fixture_test(huge_sections_are_not_read),
		fixture_test(hostile_rules_end_the_stack),
		fixture_test(stack_seen_before_is_not_unwound_again),
		fixture_test(simple_steps_do_what_libunwind_does),
		fixture_test(threads_share_an_unwind_only_where_it_would_go_alike),
		fixture_test(program_swapped_for_a_fifo_or_a_link),
		fixture_test(debuglink_leads_only_to_its_own_regular_file),
		fixture_test(shared_debug_file_is_opened_with_the_same_care),
		fixture_test(go_names_with_either_layout),
		cmocka_unit_test(name_that_expands_without_end_stays_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
