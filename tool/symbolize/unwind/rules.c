// SPDX-License-Identifier: GPL-2.0
/*
 * libunwind believes what it reads: a register's number indexes an array, and an
 * expression may divide or loop. It also knows one architecture, and as it is
 * usually built, only .eh_frame. So it is never shown a file. It gets a copy of the
 * rules, checked, in this machine's register numbers, whichever table they came from.
 */
#include "symbolize/unwind/machine.h"
#include "symbolize/unwind/rules.h"

#define MAX_RULES_SIZE (256U << 10)
#define MAX_REMEMBERED 64
#define IGNORED_REGISTER 0xff

/* DW_CFA_* */
enum {
	CFA_NOP = 0x00,
	CFA_ADVANCE_1 = 0x02,
	CFA_ADVANCE_2,
	CFA_ADVANCE_4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER,
	CFA_RESTORE_STATE,
	CFA_DEF,
	CFA_DEF_REGISTER,
	CFA_DEF_OFFSET,
	CFA_DEF_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_SF,
	CFA_DEF_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_NEGATE_RA_STATE = 0x2d, /* arm64: the return address is signed from here on */
	CFA_GNU_ARGS_SIZE,
	/* These three hold an operand in their low six bits. */
	CFA_ADVANCE = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

/* DW_OP_* */
enum {
	OP_CONST_1U = 0x08,
	OP_CONST_8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_PLUS_UCONST = 0x23,
	OP_LIT_0 = 0x30,
	OP_LIT_31 = 0x4f,
	OP_BREG_0 = 0x70,
	OP_BREG_31 = 0x8f,
};

/* deref, dup, drop, and, minus, mul, or, plus, shl, shr, and the comparisons */
#define HARMLESS_OPS "\x06\x12\x13\x1a\x1c\x1e\x21\x22\x24\x25\x29\x2a\x2b\x2c\x2d\x2e"

/* A rule's operands: t, the register it is for; r, another; n, a number; e, an expression. */
static const char *const operands[CFA_GNU_ARGS_SIZE + 1] = {
	[CFA_NOP] = "",
	[CFA_OFFSET_EXTENDED] = "tn",
	[CFA_RESTORE_EXTENDED] = "t",
	[CFA_UNDEFINED] = "t",
	[CFA_SAME_VALUE] = "t",
	[CFA_REGISTER] = "tr",
	[CFA_REMEMBER] = "",
	[CFA_RESTORE_STATE] = "",
	[CFA_DEF] = "rn",
	[CFA_DEF_REGISTER] = "r",
	[CFA_DEF_OFFSET] = "n",
	[CFA_DEF_EXPRESSION] = "e",
	[CFA_EXPRESSION] = "te",
	[CFA_OFFSET_EXTENDED_SF] = "tn",
	[CFA_DEF_SF] = "rn",
	[CFA_DEF_OFFSET_SF] = "n",
	[CFA_VAL_OFFSET] = "tn",
	[CFA_VAL_OFFSET_SF] = "tn",
	[CFA_VAL_EXPRESSION] = "te",
	[CFA_NEGATE_RA_STATE] = IS_ARM64 ? "" : NULL,
	[CFA_GNU_ARGS_SIZE] = "n",
};

struct rewriter {
	struct buffer *out;
	struct bytes in;
	bool is_32bit;
	bool has_expression;
	unsigned int remembered;
};

static unsigned int renumber(const struct rewriter *rewriter, uint64_t number)
{
	/* ax, cx, dx, bx, sp, bp, si, di, ip */
	static const unsigned char from_32bit[] = {
		0, 2, 1, 3, USER_SP, USER_FP, RULES_32BIT_SI, RULES_32BIT_DI, USER_PC
	};

	if (rewriter->is_32bit)
		return number < ARRAY_SIZE(from_32bit) ? from_32bit[number] : IGNORED_REGISTER;
	return number <= (IS_ARM64 ? USER_SP : USER_PC) ? number : IGNORED_REGISTER;
}

static void add_byte(struct buffer *out, unsigned char byte)
{
	buffer_add(out, &byte, 1);
}

static void copy_number(struct buffer *out, struct bytes *in)
{
	const unsigned char *first = in->next;

	bytes_uleb(in);
	if (!in->broken)
		buffer_add(out, first, in->next - first);
}

static bool copy_expression(struct rewriter *rewriter)
{
	struct bytes in = bytes_part(&rewriter->in, bytes_uleb(&rewriter->in)), constant;
	struct buffer *out = rewriter->out;
	unsigned int op, number;

	rewriter->has_expression = true;
	buffer_add_uleb(out, in.left);
	while (in.left && !in.broken) {
		op = bytes_unsigned(&in, 1);
		if (op >= OP_BREG_0 && op <= OP_BREG_31) {
			number = renumber(rewriter, op - OP_BREG_0);
			if (number == IGNORED_REGISTER)
				return false;
			add_byte(out, OP_BREG_0 + number);
			copy_number(out, &in);
			continue;
		}
		add_byte(out, op);
		if (op == OP_CONSTU || op == OP_CONSTS || op == OP_PLUS_UCONST) {
			copy_number(out, &in);
		} else if (op >= OP_CONST_1U && op <= OP_CONST_8S) {
			constant = bytes_part(&in, 1U << (op - OP_CONST_1U) / 2);
			buffer_add(out, constant.next, constant.left);
		} else if ((op < OP_LIT_0 || op > OP_LIT_31) &&
			   (!op || !strchr(HARMLESS_OPS, op))) {
			return false;
		}
	}
	return !in.broken;
}

static bool keeps_balance(struct rewriter *rewriter, unsigned int op)
{
	if (op == CFA_REMEMBER)
		return ++rewriter->remembered <= MAX_REMEMBERED;
	return op != CFA_RESTORE_STATE || rewriter->remembered--;
}

static bool copy_rule(struct rewriter *rewriter, unsigned int first_byte)
{
	unsigned int op = first_byte, number, target = 0;
	size_t before = rewriter->out->size;
	const char *operand;
	bool good = true;

	if (first_byte >= CFA_OFFSET)
		op = first_byte >= CFA_RESTORE ? CFA_RESTORE_EXTENDED : CFA_OFFSET_EXTENDED;
	if (op >= ARRAY_SIZE(operands) || !operands[op] || !keeps_balance(rewriter, op))
		return false;
	add_byte(rewriter->out, op);
	for (operand = operands[op]; *operand; operand++) {
		if (*operand == 'n') {
			copy_number(rewriter->out, &rewriter->in);
		} else if (*operand == 'e') {
			good &= copy_expression(rewriter);
		} else {
			number = renumber(rewriter, op != first_byte ? first_byte & 0x3f :
								       bytes_uleb(&rewriter->in));
			if (rewriter->is_32bit && number == USER_SP &&
			    (op <= CFA_SAME_VALUE || op == CFA_OFFSET_EXTENDED_SF))
				number = RULES_32BIT_SP;
			add_byte(rewriter->out, number);
			target = *operand == 't' ? number : target;
			good &= *operand == 't' || number != IGNORED_REGISTER;
		}
	}
	/* Some versions of libunwind take no rule for the stack pointer, so none gets one. */
	if (op == CFA_NOP || op == CFA_GNU_ARGS_SIZE || op == CFA_NEGATE_RA_STATE ||
	    target == IGNORED_REGISTER || target == USER_SP) {
		rewriter->out->size = before;
		return true;
	}
	/* Registers are tracked by where they lie, and one that is computed lies nowhere. */
	return good && (op < CFA_VAL_OFFSET || op > CFA_VAL_EXPRESSION);
}

/* Copies the rules for the first @distance + 1 bytes of the function. */
static bool copy_rules(struct rewriter *rewriter, struct bytes rules, uint64_t code_align,
		       uint64_t distance)
{
	uint64_t advance;
	unsigned int op;

	rewriter->in = rules;
	while (rewriter->in.left && !rewriter->in.broken) {
		op = bytes_unsigned(&rewriter->in, 1);
		if (op >= CFA_ADVANCE && op < CFA_OFFSET)
			advance = op - CFA_ADVANCE;
		else if (op >= CFA_ADVANCE_1 && op <= CFA_ADVANCE_4)
			advance = bytes_unsigned(&rewriter->in, 1U << (op - CFA_ADVANCE_1));
		else if (copy_rule(rewriter, op))
			continue;
		else
			return false;
		if (advance * code_align > distance)
			break;
		distance -= advance * code_align;
	}
	return !rewriter->in.broken;
}

static void add_number(struct buffer *out, uint64_t value, size_t size)
{
	buffer_add(out, &value, size);
}

static void set_u32(struct buffer *out, size_t at, uint32_t value)
{
	memcpy(out->data + at, &value, sizeof(value));
}

/* Pads the entry at @start with no-ops, and fills in its length. */
static void close_entry(struct buffer *out, size_t start)
{
	add_number(out, CFA_NOP, -out->size & 7);
	set_u32(out, start, out->size - start - 4);
}

bool rules_rewrite(struct buffer *out, uint64_t base, const struct fde *fde, uint64_t address,
		   bool is_32bit, bool *has_expression)
{
	/* Version 1, no augmentation, a code alignment of 1. */
	static const unsigned char version[] = { 1, 0, 1 };
	/* libunwind aborts on a frame whose address is never defined. */
	static const unsigned char first_rule[] = { CFA_DEF, USER_SP, 0 };
	struct rewriter rewriter = { .out = out, .is_32bit = is_32bit };
	size_t common, entry;

	if (fde->initial_rules.left + fde->rules.left > MAX_RULES_SIZE ||
	    renumber(&rewriter, fde->return_register) != USER_RETURN || fde->data_align < -64 ||
	    fde->data_align > 63)
		return false;
	out->size = 0;
	add_number(out, RULES_CODE_OFFSET, 8);

	common = out->size;
	add_number(out, 0, 8);
	buffer_add(out, version, sizeof(version));
	add_byte(out, fde->data_align & 0x7f);
	add_byte(out, USER_RETURN);
	buffer_add(out, first_rule, sizeof(first_rule));
	if (!copy_rules(&rewriter, fde->initial_rules, 0, 0) || rewriter.remembered)
		return false;
	close_entry(out, common);

	entry = out->size;
	set_u32(out, 4, entry);
	add_number(out, 0, 4);
	add_number(out, entry + 4 - common, 4);
	add_number(out, base + RULES_CODE_OFFSET, 8);
	add_number(out, RULES_CODE_SIZE, 8);
	if (!copy_rules(&rewriter, fde->rules, fde->code_align, address - fde->start))
		return false;
	close_entry(out, entry);
	*has_expression = rewriter.has_expression;
	return true;
}
