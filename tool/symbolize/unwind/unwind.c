// SPDX-License-Identifier: GPL-2.0
/*
 * Walks a stack: by unwind table, by Go's function table, or by frame pointer where
 * there is neither. A frame that cannot be shown to be real ends the walk.
 */
#include "symbolize/runtime/jit.h"
#include "symbolize/unwind/arm64.h"
#include "symbolize/unwind/dwarf.h"
#include "symbolize/unwind/rules.h"
#include "symbolize/unwind/unwind.h"
#include "symbolize/unwind/x86.h"

#define X86_AX 0
#define LARGE_FRAME (16U << 10)
#define NEAREST_WORDS 4
#define MAX_FRAMELESS_WORDS 256
#define MAX_SIMPLE_STEPS 8192 /* of one file */

/* Returns to the address in @slot. Nothing says where the registers went. */
static bool step_to_slot(struct walk *walk, uint64_t slot)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(walk->frame.locations); i++)
		walk->frame.locations[i] = LOCATION_NONE;
	walk->frame.sp = slot + walk->snapshot->word_size;
	if (slot < OFFCPU_NR_REGS || !snapshot_read(walk->snapshot, slot, &walk->frame.pc))
		return false;
	walk->frame.pc = strip_pac(walk->frame.pc);
	return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
	unsigned int word = walk->snapshot->word_size;
	uint64_t fp;

	if (!snapshot_read(walk->snapshot, walk->frame.locations[USER_FP], &fp) ||
	    fp < walk->frame.sp || fp % word || !step_to_slot(walk, fp + word))
		return false;
	walk->frame.locations[USER_FP] = fp;
	/* On arm64 a frame record may lie anywhere in its frame. */
	walk->lost_sp = IS_ARM64;
	return walk->frame.pc && (!walk->use_tables || walk_follows_call(walk, walk->frame.pc));
}

/* The table of clone() stops short of its system call, which returns on two stacks. */
static bool is_in_clone(const struct walk *walk, const struct image *image, uint64_t address)
{
	struct fde fde;

	return walk->exact && !image->is_32bit && image_find_fde(image, address - 3, &fde) &&
	       fde.start + fde.size == address - 2;
}

/* The child has no caller. The parent has pushed nothing, and changed no saved register. */
static bool step_out_of_clone(struct walk *walk)
{
	struct frame_state *frame = &walk->frame;
	uint64_t result;

	/* Old kernels keep no ax. There, what a child's stack begins with follows no call. */
	if (snapshot_read(walk->snapshot, frame->locations[X86_AX], &result) && !result) {
		frame->pc = 0;
		return true;
	}
	frame->sp += 8;
	return snapshot_read(walk->snapshot, frame->sp - 8, &frame->pc) &&
	       walk_follows_call(walk, frame->pc);
}

static bool step_by_go_table(struct walk *walk, const struct go_frame *go)
{
	if (go->switches_stack)
		walk->truncation = TRUNCATED_SWITCH;
	if (go->switches_stack || walk->lost_sp)
		return step_to_slot(walk, LOCATION_NONE);
	return IS_ARM64 ? arm64_step_by_go_table(walk, go) :
			  step_to_slot(walk, walk->frame.sp + go->size);
}

/* The start of the function that holds @pc, or 0 if no table has it. */
static uint64_t function_at(struct walk *walk, uint64_t pc)
{
	const struct image *image;
	uint64_t address;
	struct fde fde;

	image = walk_find_image(walk, pc, &address);
	return image && image_find_fde(image, address, &fde) ? pc - (address - fde.start) : 0;
}

/*
 * On x86, code that has set no frame pointer up leaves that of an outer function in place, and a step
 * by it passes over that function. A return address into the function then lies between @sp and its frame.
 * Stale return addresses lie there too. So where the call does not show which function it is, only the
 * nearest words count, which is where code without a frame has its return address.
 */
static bool has_passed_over_caller(struct walk *walk, uint64_t sp)
{
	uint64_t target = x86_call_target(walk, walk->frame.pc), word, function, slot;
	uint64_t size = (target ? MAX_FRAMELESS_WORDS : NEAREST_WORDS) *
			(uint64_t)walk->snapshot->word_size;
	uint64_t end = min_u64(walk->frame.locations[USER_FP], sp + size);

	if (sp < OFFCPU_NR_REGS || !function_at(walk, walk->frame.pc - 1) ||
	    (target && function_at(walk, target) != target))
		return false;
	for (slot = sp; slot < end; slot += walk->snapshot->word_size) {
		function = snapshot_read(walk->snapshot, slot, &word) ?
				   function_at(walk, word - 1) :
				   0;
		if (function && (!target || function == target) && walk_follows_call(walk, word))
			return true;
	}
	return false;
}

/*
 * On arm64, code that keeps no frame pointer leaves that of some outer function in place,
 * and a step by it would pass over frames. That shows where the caller which it led to has
 * called a function with a table, and the step began in another file.
 */
static bool step_by_own_frame_pointer(struct walk *walk)
{
	const struct mapping *from = process_mapping(walk->process, walk->frame.pc);
	const struct image *image;
	uint64_t target, address;
	struct fde fde;

	if (!step_by_frame_pointer(walk))
		return false;
	target = arm64_call_target(walk, walk->frame.pc);
	image = walk_find_image(walk, target, &address);
	return !image || !from || !from->binary || from == process_mapping(walk->process, target) ||
	       !image_find_fde(image, address, &fde);
}

static bool step_without_table(struct walk *walk, const struct image *image, uint64_t address)
{
	bool unchecked = walk->had_table && !walk->exact;
	uint64_t sp = walk->frame.sp;

	walk->had_table = false;
	/* The dynamic linker's entry has no table, and nor has that of some C libraries. */
	if (image && image->entry && address - image->entry < ENTRY_SIZE) {
		walk->frame.pc = 0;
		return true;
	}
	if (!IS_ARM64 && image && is_in_clone(walk, image, address))
		return step_out_of_clone(walk);
	if (IS_ARM64 && walk->use_tables && arm64_step_by_link(walk))
		return true;
	if (!IS_ARM64 && image && !image->is_32bit)
		return x86_step_without_table(
			walk, process_mapping(walk->process, walk->frame.pc - !walk->exact)->binary,
			address + !walk->exact);
	/* If this code made no call, the frame pointer is not its own. */
	if (image && unchecked && !walk_follows_call(walk, walk->frame.pc))
		return false;
	if (IS_ARM64 && walk->use_tables)
		return step_by_own_frame_pointer(walk);
	return step_by_frame_pointer(walk) &&
	       !(walk->use_tables && has_passed_over_caller(walk, sp));
}

/*
 * makecontext() has a coroutine return to the start of a function that never called it.
 * The byte before belongs to some other function, whose name and rules would be false.
 */
static bool is_makecontext_frame(struct walk *walk, const struct image *image, uint64_t address)
{
	struct fde fde;

	return !walk->exact && image_find_fde(image, address + 1, &fde) &&
	       fde.start == address + 1 && !fde.signal_frame &&
	       !walk_follows_call(walk, walk->frame.pc);
}

/* A trampoline's rules mostly begin a byte early, but not those of Linux 7's 32-bit vDSO. */
static bool begins_trampoline(struct walk *walk, const struct image *image, uint64_t address)
{
	struct fde fde;

	return !walk->exact && image->is_32bit && image_find_fde(image, address + 1, &fde) &&
	       fde.start == address + 1 && fde.signal_frame &&
	       (!image_find_fde(image, address, &fde) || !walk_follows_call(walk, walk->frame.pc));
}

/* arm64's has no table, which spares reading the code of most frames. */
static bool is_in_trampoline(const struct walk *walk, const struct image *image, uint64_t address)
{
	struct fde fde;

	return !image_find_fde(image, address + !walk->exact, &fde) &&
	       arm64_is_trampoline(walk, walk->frame.pc);
}

/*
 * Running threads and short programs have ever new stacks, but mostly of the same calls. So each file
 * remembers the steps from its calls. Returns NULL where that is not done.
 */
static struct map *simple_steps(const struct walk *walk, const struct mapping *mapping)
{
	return !IS_ARM64 && walk->use_tables && walk->snapshot->word_size == 8 && mapping->binary ?
		       &mapping->binary->steps :
		       NULL;
}

static bool step_by_table(struct walk *walk, const struct mapping *mapping, uint64_t call,
			  const struct fde *fde, uint64_t address)
{
	uint64_t key = call - mapping->start + mapping->offset;
	struct map *steps = simple_steps(walk, mapping);
	struct simple_step simple;

	if (IS_ARM64)
		return arm64_step_by_table(walk, fde, address);
	if (!steps || !dwarf_simplify(&simple, fde, address))
		return dwarf_step(walk->snapshot, &walk->frame, fde, address);
	if (steps->count == MAX_SIMPLE_STEPS)
		map_clear(steps);
	*(struct simple_step *)map_get(steps, &key, sizeof(key), sizeof(simple), NULL) = simple;
	return dwarf_step_simply(walk->snapshot, &walk->frame, &simple);
}

/* Whether the step from @call, whose frame was at @sp, has led up the stack. */
static bool has_risen(const struct walk *walk, uint64_t call, uint64_t sp)
{
	/* Only vfork(), in the leaf, keeps its return address off the stack. */
	return walk->frame.sp > sp || (walk->frame.sp == sp && call & CALL_EXACT);
}

static bool step_afresh(struct walk *walk, const struct mapping *mapping, uint64_t *call)
{
	uint64_t sp = walk->frame.sp, address = 0;
	const struct image *image = NULL;
	enum runtime_step result;
	struct go_frame go;
	struct fde fde;
	bool stepped;

	if (walk->use_tables)
		image = walk_find_image(walk, call_site(*call), &address);
	if (!image && walk->jit_runtime) {
		result = jit_step(walk->jit_runtime, walk, call);
		if (result != STEP_NOT_MINE)
			return result == STEP_DONE;
	}
	if (image && begins_trampoline(walk, image, address))
		address++;
	fde.signal_frame = false;
	if (IS_ARM64 && image && is_in_trampoline(walk, image, address)) {
		fde.signal_frame = true;
		stepped = arm64_step_out_of_signal(walk);
	} else if (IS_ARM64 && image && arm64_is_new_thread(walk)) {
		walk->frame.pc = 0;
		stepped = true;
	} else if (image && go_find_frame(&image->go, address, &go)) {
		walk->had_table = true;
		walk->frame.pc = 0;
		stepped = go.outermost || step_by_go_table(walk, &go);
	} else if (image && is_makecontext_frame(walk, image, address)) {
		*call |= CALL_EXACT;
		walk->frame.pc = 0;
		stepped = true;
	} else if (image && image_find_fde(image, address, &fde)) {
		walk->had_table = true;
		stepped = step_by_table(walk, mapping, *call, &fde, address);
	} else {
		walk->in_trampoline = false;
		stepped = step_without_table(walk, image, address);
		fde.signal_frame = walk->in_trampoline;
	}
	/* Nobody called the signal trampoline, and it returns to an interrupted instruction. */
	if (fde.signal_frame)
		*call |= CALL_EXACT;
	walk->exact = fde.signal_frame;
	if (!stepped || !walk->frame.pc)
		return stepped;
	/* A handler may have a stack of its own. */
	return fde.signal_frame ? walk->frame.sp != sp : has_risen(walk, *call, sp);
}

/* Moves to the caller of *@call, which lies in @mapping, or sets frame.pc to 0 at the thread's entry. */
static bool step(struct walk *walk, const struct mapping *mapping, uint64_t *call)
{
	uint64_t key = *call - mapping->start + mapping->offset, sp = walk->frame.sp;
	const struct map *steps = simple_steps(walk, mapping);
	const struct simple_step *simple = steps ? map_find(steps, &key, sizeof(key)) : NULL;

	if (!simple)
		return step_afresh(walk, mapping, call);
	walk->had_table = true;
	walk->exact = false;
	return dwarf_step_simply(walk->snapshot, &walk->frame, simple) &&
	       (!walk->frame.pc || has_risen(walk, *call, sp));
}

/* Whether the read that failed would succeed with the largest --stack-size. */
static bool is_within_reach(const struct snapshot *snapshot)
{
	return snapshot->last_failure == VALUE_BEYOND && snapshot->copy.end == OFFCPU_END_LIMIT &&
	       snapshot->failed_location - snapshot->copy.address < OFFCPU_MAX_STACK_SIZE;
}

/* Whether the read that failed was of a hole in the copy, or of the page at which that ended. */
static bool is_missing_page(const struct snapshot *snapshot)
{
	return snapshot->failed_location - snapshot->copy.address <
	       snapshot->copy.size + (snapshot->copy.end == OFFCPU_END_FAULT ? LARGE_FRAME : 0);
}

static enum truncation truncation_reason(const struct walk *walk)
{
	const struct snapshot *snapshot = walk->snapshot;

	if (is_within_reach(snapshot))
		return TRUNCATED_STACK_SIZE;
	if (walk->truncation)
		return walk->truncation;
	/* A walk by frame pointer has no end but a frame that makes no sense. */
	if (!walk->use_tables)
		return NOT_TRUNCATED;
	if (!snapshot->last_failure || !walk->had_table ||
	    snapshot->failed_location == LOCATION_NONE)
		return TRUNCATED_UNWIND;
	if (snapshot->failed_location < OFFCPU_NR_REGS)
		return TRUNCATED_REGISTER;
	return is_missing_page(snapshot) ? TRUNCATED_MEMORY : TRUNCATED_SWITCH;
}

static bool start(struct walk *walk)
{
	uint64_t *locations = walk->frame.locations;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(walk->frame.locations); i++)
		locations[i] = i;
	if (walk->snapshot->word_size == 4) {
		locations[RULES_32BIT_SI] = 4;
		locations[RULES_32BIT_DI] = 5;
	}
	return snapshot_read(walk->snapshot, USER_PC, &walk->frame.pc) &&
	       snapshot_read(walk->snapshot, USER_SP, &walk->frame.sp);
}

void unwind_snapshot(struct call_list *list, struct binaries *binaries,
		     const struct process *process, struct snapshot *snapshot, bool use_tables,
		     struct runtime *jit_runtime)
{
	struct walk walk = { binaries,	    process,
			     snapshot,	    use_tables ? jit_runtime : NULL,
			     .exact = true, .use_tables = use_tables };
	const struct mapping *mapping;
	uint64_t *call;

	list->count = 0;
	list->truncation = start(&walk) ? NOT_TRUNCATED : TRUNCATED_REGISTER;
	if (list->truncation && process_mapping(process, walk.frame.pc))
		list->calls[list->count++] = walk.frame.pc | CALL_EXACT;
	while (!list->truncation && walk.frame.pc) {
		if (list->count == MAX_FRAMES) {
			list->truncation = TRUNCATED_DEPTH;
			break;
		}
		call = &list->calls[list->count];
		*call = walk.frame.pc | (walk.exact ? CALL_EXACT : 0);
		mapping = process_mapping(process, call_site(*call));
		if (!mapping) {
			/* The leaf is real wherever it lies. */
			list->truncation = use_tables || !list->count ? TRUNCATED_UNMAPPED :
									NOT_TRUNCATED;
			list->count += !list->count;
			break;
		}
		list->count++;
		snapshot->last_failure = 0;
		if (!step(&walk, mapping, call)) {
			list->truncation = truncation_reason(&walk);
			break;
		}
	}
}

void call_list_from_record(struct call_list *list, const struct calls *calls)
{
	list->count = min_u64(calls->count, MAX_FRAMES);
	list->truncation = calls->end == OFFCPU_END_RING ? TRUNCATED_RING : NOT_TRUNCATED;
	if (calls->end == OFFCPU_END_LIMIT)
		list->truncation = TRUNCATED_DEPTH;
	memcpy(list->calls, calls->addresses, list->count * sizeof(*list->calls));
	list->calls[0] |= CALL_EXACT;
}

void call_list_keep_mapped(struct call_list *list, const struct process *process)
{
	size_t i = 0;

	while (i < list->count && process_mapping(process, call_site(list->calls[i])))
		i++;
	if (i == list->count)
		return;
	/* The leaf is real wherever it lies. */
	list->count = i ?: 1;
	if (!i)
		list->truncation = TRUNCATED_UNMAPPED;
	else if (list->truncation == TRUNCATED_DEPTH)
		list->truncation = NOT_TRUNCATED;
}
