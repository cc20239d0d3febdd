// SPDX-License-Identifier: GPL-2.0
/*
 * Has libunwind apply one function's rules. It starts afresh for each frame and
 * always finds a table, so that it never falls back on guesses of its own.
 */
#ifdef __aarch64__
#include <libunwind-aarch64.h>
#else
#include <libunwind-x86_64.h>
#endif

#include "symbolize/unwind/dwarf.h"
#include "symbolize/unwind/rules.h"

/* Not a canonical address, so that no stack can lie there. */
#define RULES_BASE 0x4000000000000000ULL
/* A stack pointer from which no offset leads to the rules, or to a register's number. */
#define TRIAL_SP (1ULL << 40)

/* Exported, but declared in no public header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int need_unwind_info, void *data);

struct step {
	struct snapshot *snapshot;
	struct frame_state callee;
	const struct buffer *rules;
	bool has_failed; /* a read */
	bool has_expression;
	uint64_t *asked; /* if set, it gets the location of a read, which is not made */
	uint64_t reads[2]; /* the locations of the first ones */
	size_t nr_reads;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *data)
{
	unw_dyn_info_t table = {
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.start_ip = RULES_BASE + RULES_CODE_OFFSET,
		.end_ip = RULES_BASE + RULES_CODE_OFFSET + RULES_CODE_SIZE,
		.u.rti = { .segbase = RULES_BASE, .table_data = RULES_BASE, .table_len = 1 },
	};

	if (ip < table.start_ip || ip >= table.end_ip ||
	    search_unwind_table(space, ip, &table, info, need_unwind_info, data) < 0)
		return -UNW_EINVAL;
	return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *data)
{
}

static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *address, void *data)
{
	return -UNW_ENOINFO;
}

static int read_location(struct step *step, uint64_t location, unw_word_t *value)
{
	if (step->asked)
		*step->asked = location;
	else if (step->nr_reads++ < ARRAY_SIZE(step->reads))
		step->reads[step->nr_reads - 1] = location;
	if (!step->snapshot || step->asked) {
		*value = step->callee.sp;
		return 0;
	}
	if (snapshot_read(step->snapshot, location, value))
		return 0;
	step->has_failed = true;
	return -UNW_EINVAL;
}

static uint64_t stack_location(uint64_t address)
{
	return address < OFFCPU_NR_REGS ? LOCATION_NONE : address;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
		      void *data)
{
	struct step *step = data;
	uint64_t offset = address - RULES_BASE;

	if (write)
		return -UNW_EINVAL;
	/* On arm64 it looks for a signal trampoline at the PC. The caller has done so. */
	if (IS_ARM64 && offset - RULES_CODE_OFFSET < RULES_CODE_SIZE) {
		*value = 0;
		return 0;
	}
	if (offset > step->rules->size - sizeof(*value))
		return read_location(step, stack_location(address), value);
	memcpy(value, step->rules->data + offset, sizeof(*value));
	return 0;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
		      void *data)
{
	struct step *step = data;

	if (write || number < 0 || number > USER_PC)
		return -UNW_EINVAL;
	/* The rules of a PLT look at the low bits. */
	if (number == USER_PC)
		*value = RULES_BASE + RULES_CODE_OFFSET + step->callee.pc % RULES_CODE_SIZE;
	else if (number == USER_SP)
		*value = step->callee.sp;
	else
		return read_location(step, step->callee.locations[number], value);
	return 0;
}

/* On arm64, libunwind 1.8 calls it without a test when rules fail, to guess from the prologue. */
static int get_proc_name(unw_addr_space_t space, unw_word_t ip, char *name, size_t size,
			 unw_word_t *offset, void *data)
{
	((struct step *)data)->has_failed = true;
	return -UNW_ENOINFO;
}

static unw_addr_space_t address_space(void)
{
	static unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
		.get_proc_name = get_proc_name,
	};
	static unw_addr_space_t space;

	if (!space) {
		space = unw_create_addr_space(&accessors, 0);
		/* Every function appears at the same address. */
		if (space)
			unw_set_caching_policy(space, UNW_CACHE_NONE);
	}
	return space;
}

static uint64_t saved_location(unw_cursor_t *cursor, const struct frame_state *callee, int number)
{
	unw_save_loc_t saved;

	if (unw_get_save_loc(cursor, number, &saved) < 0)
		return LOCATION_NONE;
	if (saved.type == UNW_SLT_MEMORY)
		return stack_location(saved.u.addr);
	if (saved.type == UNW_SLT_REG &&
	    (unsigned int)saved.u.regnum < ARRAY_SIZE(callee->locations))
		return callee->locations[saved.u.regnum];
	return LOCATION_NONE;
}

/*
 * Asks where a register lies and not what it holds, which mostly nobody needs. unw_get_save_loc()
 * knows only those that the ABI saves across calls, and assembly code keeps its frame in others too.
 */
static uint64_t location_in_caller(unw_cursor_t *cursor, struct step *step, int number)
{
	uint64_t location = LOCATION_NONE;
	unw_word_t unused;

	/* On arm64 this is x30, which unw_get_reg() gives without a read. */
	if (number == UNW_REG_IP)
		return saved_location(cursor, &step->callee, number);
	step->asked = &location;
	if (number != USER_SP)
		unw_get_reg(cursor, number, &unused);
	step->asked = NULL;
	return location;
}

/* On arm64 libunwind may also end at a caller whose x29 is 0, which any function may make it. */
static bool find_return_address(unw_cursor_t *cursor, struct step *step, int result, uint64_t *pc)
{
	uint64_t location;

	*pc = 0;
	if (result)
		return result > 0 && unw_get_reg(cursor, UNW_REG_IP, pc) >= 0;
	location = IS_ARM64 ? location_in_caller(cursor, step, USER_RETURN) : LOCATION_NONE;
	return !step->has_failed &&
	       (location == LOCATION_NONE || !read_location(step, location, pc));
}

static bool apply_rules(struct step *step, struct frame_state *frame, const struct fde *fde,
			uint64_t address)
{
	static struct buffer rules;
	struct snapshot *snapshot = step->snapshot;
	bool is_32bit = snapshot && snapshot->word_size == 4;
	unw_cursor_t cursor;
	int number, result;

	step->callee = *frame;
	step->rules = &rules;
	if (is_32bit)
		step->callee.locations[RULES_32BIT_SP] = LOCATION_NONE;
	if (!rules_rewrite(&rules, RULES_BASE, fde, address, is_32bit, &step->has_expression) ||
	    !address_space() || unw_init_remote(&cursor, address_space(), step) < 0)
		return false;
	result = unw_step(&cursor);
	/* After a failure, what libunwind gives on arm64 is a guess. */
	if (!find_return_address(&cursor, step, result, &frame->pc) ||
	    (IS_ARM64 && step->has_failed))
		return false;
	if (!frame->pc)
		return true;
	if (unw_get_reg(&cursor, UNW_REG_SP, &frame->sp) < 0)
		return false;
	frame->pc = strip_pac(frame->pc);
	for (number = 0; number < (int)ARRAY_SIZE(frame->locations); number++)
		frame->locations[number] = location_in_caller(&cursor, step, number);
	return !is_32bit || frame->locations[RULES_32BIT_SP] == LOCATION_NONE ||
	       snapshot_read(snapshot, frame->locations[RULES_32BIT_SP], &frame->sp);
}

bool dwarf_step(struct snapshot *snapshot, struct frame_state *frame, const struct fde *fde,
		uint64_t address)
{
	return apply_rules(&(struct step){ snapshot }, frame, fde, address);
}

static bool find_slot(const struct frame_state *caller, uint64_t location, int16_t *slot)
{
	*slot = (int16_t)(location - caller->sp);
	return caller->sp + *slot == location;
}

static bool find_slots(struct simple_step *simple, const struct frame_state *caller)
{
	unsigned int number;

	for (number = 0; number < ARRAY_SIZE(caller->locations); number++) {
		if (caller->locations[number] == LOCATION_NONE)
			simple->lost |= 1U << number;
		else if (find_slot(caller, caller->locations[number], &simple->slots[number]))
			simple->saved |= 1U << number;
		else if (caller->locations[number] != number)
			return false;
	}
	return true;
}

/*
 * Rules without an expression only add constants. So one trial by libunwind, on a frame whose
 * registers are all in place, shows what they do to any frame.
 */
bool dwarf_simplify(struct simple_step *simple, const struct fde *fde, uint64_t address)
{
	struct frame_state frame = { .sp = TRIAL_SP };
	struct step step = { NULL };
	size_t number;

	for (number = 0; number < ARRAY_SIZE(frame.locations); number++)
		frame.locations[number] = number;
	if (IS_ARM64 || fde->signal_frame || !apply_rules(&step, &frame, fde, address) ||
	    step.has_expression)
		return false;
	*simple = (struct simple_step){ (int32_t)(frame.sp - TRIAL_SP), USER_SP, !frame.pc };
	if (simple->is_outermost)
		return !step.nr_reads;
	/* The return address is read last. Only a frame pointer may be read before it. */
	if (step.nr_reads == 2 && step.reads[0] < ARRAY_SIZE(frame.locations))
		simple->base = step.reads[0];
	else if (step.nr_reads != 1)
		return false;
	return TRIAL_SP + simple->offset == frame.sp &&
	       find_slot(&frame, step.reads[step.nr_reads - 1], &simple->pc_slot) &&
	       find_slots(simple, &frame);
}

bool dwarf_step_simply(struct snapshot *snapshot, struct frame_state *frame,
		       const struct simple_step *simple)
{
	uint64_t sp = frame->sp, pc;
	uint32_t left;
	int number;

	frame->pc = 0;
	if (simple->is_outermost)
		return true;
	if (simple->base != USER_SP &&
	    !snapshot_read(snapshot, frame->locations[simple->base], &sp))
		return false;
	sp += simple->offset;
	if (!snapshot_read(snapshot, stack_location(sp + simple->pc_slot), &pc))
		return false;
	frame->pc = pc;
	frame->sp = sp;
	for (left = simple->saved | simple->lost; left; left &= left - 1) {
		number = __builtin_ctz(left);
		frame->locations[number] = simple->saved >> number & 1 ?
						   stack_location(sp + simple->slots[number]) :
						   LOCATION_NONE;
	}
	return true;
}
