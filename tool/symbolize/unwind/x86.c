// SPDX-License-Identifier: GPL-2.0
/*
 * musl and much hand-written code have neither tables nor frame pointers, and a frame pointer that
 * is found there belongs to some outer function. So the code itself says where its frame ends: by
 * its way to a return, or else by its way from its start. A caller must follow a call instruction.
 */
#include "symbolize/unwind/x86.h"
#include "symbolize/unwind/x86_decode.h"
#include "symbolize/unwind/x86_scan.h"

#define WORD 8
#define MAX_TO_RETURN 4096
#define MAX_RULES 65536
#define CHUNK 1024
#define DIRECT_CALL 0xe8
#define DIRECT_CALL_SIZE 5
/* The frame of a function that starts a thread, or that never returns, is looked for this far. */
#define MAX_SEARCHED_WORDS 16
/* From a handler's return address: ucontext's flags, link and stack, and then the registers. */
#define SIGNAL_REGS 40
#define SIGNAL_SP 15
#define SIGNAL_PC 16

struct known_rule {
	enum scan_result result;
	struct frame_rule rule;
};

struct file_code {
	struct binary *binary;
	uint64_t address; /* of bytes */
	size_t size;
	unsigned char bytes[CHUNK];
};

static size_t read_file_code(void *context, uint64_t address, unsigned char *to, size_t size)
{
	struct file_code *code = context;

	if (address < code->address || address - code->address + size > code->size) {
		code->address = address;
		code->size = min_u64(image_code_left(code->binary->image, address), CHUNK);
		if (!code->size || !binary_read_at(code->binary, address, code->bytes, code->size))
			code->size = 0;
	}
	size = min_u64(size, code->size - (address - code->address));
	memcpy(to, code->bytes + (address - code->address), size);
	return size;
}

static struct known_rule find_rule(struct binary *binary, uint64_t address, bool exact)
{
	const uint64_t key[] = { address, exact };
	struct file_code code = { binary };
	struct code_source source = { read_file_code, &code };
	struct known_rule *known;
	struct frame_rule rule;
	uint64_t start;
	bool is_new;

	if (binary->rules.count >= MAX_RULES)
		map_clear(&binary->rules);
	known = map_get(&binary->rules, key, sizeof(key), sizeof(*known), &is_new);
	if (!is_new)
		return *known;
	known->result = x86_scan_to_return(source, address, MAX_TO_RETURN, &known->rule);
	/* At a return address, a return with nothing to pop is that of the next function. */
	if (known->result == SCAN_FOUND && !exact &&
	    known->rule.return_address.base == PLACE_BY_SP && !known->rule.return_address.offset)
		known->result = SCAN_NO_RETURN;
	if ((known->result == SCAN_FAILED || known->result == SCAN_NO_RETURN) &&
	    symbols_find(&binary->image->symbols, address - !exact, &start) &&
	    x86_scan_from_start(source, start, address, &rule) && rule.return_address.base)
		*known = (struct known_rule){ SCAN_FOUND, rule };
	return *known;
}

/* The binary that holds the call before the return address @pc, and @pc's address there. */
static struct binary *find_caller(struct walk *walk, uint64_t pc, uint64_t *address)
{
	const struct image *image = walk_find_image(walk, pc - 1, address);

	++*address;
	return image ? process_mapping(walk->process, pc - 1)->binary : NULL;
}

static bool is_entry(struct walk *walk, uint64_t pc)
{
	uint64_t address = 0;
	struct binary *binary = find_caller(walk, pc, &address);

	return binary && (address - binary->image->entry < ENTRY_SIZE ||
			  find_rule(binary, address, false).result == SCAN_EXITS);
}

static bool is_trampoline(struct walk *walk, uint64_t pc)
{
	uint64_t address = 0;
	struct binary *binary = find_caller(walk, pc, &address);

	return binary && find_rule(binary, address, false).result == SCAN_SIGRETURN;
}

uint64_t x86_call_target(struct walk *walk, uint64_t pc)
{
	unsigned char call[DIRECT_CALL_SIZE];
	uint64_t caller = 0;
	struct binary *binary = find_caller(walk, pc, &caller);
	int32_t distance;

	if (!binary || !binary_read_at(binary, caller - sizeof(call), call, sizeof(call)) ||
	    *call != DIRECT_CALL)
		return 0;
	memcpy(&distance, call + 1, sizeof(distance));
	return pc + distance;
}

/* Whether the call before @pc is direct, and its target leads to @address with this frame size. */
static bool call_leads_to(struct walk *walk, uint64_t pc, struct binary *binary, uint64_t address,
			  struct frame_rule *rule)
{
	uint64_t target = x86_call_target(walk, pc), caller = 0;
	struct file_code code = { binary };

	return target && find_caller(walk, pc, &caller) == binary &&
	       x86_scan_from_start((struct code_source){ read_file_code, &code },
				   caller + (target - pc), address, rule);
}

/* Steps if the word at @slot proves to be the function's return address. */
static bool try_slot(struct walk *walk, struct binary *binary, uint64_t address, uint64_t slot)
{
	struct frame_state frame = walk->frame;
	struct frame_rule rule;
	uint64_t pc;

	if (slot < OFFCPU_NR_REGS || !snapshot_read(walk->snapshot, slot, &pc) ||
	    !call_leads_to(walk, pc, binary, address, &rule) ||
	    !frame_rule_apply(&rule, walk->snapshot, &frame) || frame.sp != slot + WORD)
		return false;
	walk->frame = frame;
	return true;
}

/* For a function with no known start and no way to a return. */
static bool step_by_search(struct walk *walk, struct binary *binary, uint64_t address,
			   bool never_returns)
{
	const struct frame_rule nothing_saved = { { PLACE_BY_SP } };
	uint64_t slot = walk->frame.sp, word;
	unsigned int i;

	for (i = 0; i < MAX_SEARCHED_WORDS && slot >= OFFCPU_NR_REGS; i++, slot += WORD) {
		if (!snapshot_read(walk->snapshot, slot, &word) ||
		    !process_mapping(walk->process, word - 1) || !walk_follows_call(walk, word))
			continue;
		if (try_slot(walk, binary, address, slot))
			return true;
		/* Any other return address on the way could be a caller's, which would be lost. */
		if (never_returns && is_entry(walk, word)) {
			walk->frame.sp = slot;
			return frame_rule_apply(&nothing_saved, walk->snapshot, &walk->frame);
		}
		never_returns = false;
	}
	return snapshot_read(walk->snapshot, walk->frame.locations[OFFCPU_X86_BP], &word) &&
	       word >= walk->frame.sp && try_slot(walk, binary, address, word + WORD);
}

static bool step_out_of_signal(struct walk *walk)
{
	/* Where struct sigcontext has each register, in DWARF's order. */
	static const uint8_t order[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7 };
	struct frame_state *frame = &walk->frame;
	uint64_t regs = frame->sp + SIGNAL_REGS;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(order); i++)
		frame->locations[i] = regs + (uint64_t)WORD * order[i];
	walk->in_trampoline = true;
	return regs >= OFFCPU_NR_REGS &&
	       snapshot_read(walk->snapshot, regs + (uint64_t)WORD * SIGNAL_SP, &frame->sp) &&
	       snapshot_read(walk->snapshot, regs + (uint64_t)WORD * SIGNAL_PC, &frame->pc);
}

bool x86_step_without_table(struct walk *walk, struct binary *binary, uint64_t address)
{
	struct known_rule known = find_rule(binary, address, walk->exact);
	bool found;

	if (known.result == SCAN_SIGRETURN)
		return step_out_of_signal(walk);
	if (known.result == SCAN_EXITS) {
		walk->frame.pc = 0;
		return true;
	}
	if (known.result != SCAN_FOUND) {
		found = step_by_search(walk, binary, address, known.result == SCAN_NO_RETURN);
		/* The search reads words that no frame needs. */
		walk->snapshot->last_failure = 0;
		return found;
	}
	walk->had_table = true;
	if (!frame_rule_apply(&known.rule, walk->snapshot, &walk->frame))
		return false;
	walk->had_table = false;
	return walk_follows_call(walk, walk->frame.pc) || is_trampoline(walk, walk->frame.pc);
}
