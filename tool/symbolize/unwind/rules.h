/* SPDX-License-Identifier: GPL-2.0 */
/* Rewrites one function's unwind rules into the one form that libunwind is trusted with. */
#ifndef SYMBOLIZE_UNWIND_RULES_H
#define SYMBOLIZE_UNWIND_RULES_H

#include "symbolize/elf/cfi.h"

/* The rewritten rules cover the page of code that lies this far after their start. */
#define RULES_CODE_OFFSET 0x10000000
#define RULES_CODE_SIZE 0x1000

/*
 * Fills @out with a search table of one entry, and a 64-bit .eh_frame with the rules
 * that hold at @address. It is to be read as if it lay at @base. Returns false for
 * rules that are damaged, or that no compiler writes.
 */
bool rules_rewrite(struct buffer *out, uint64_t base, const struct fde *fde, uint64_t address,
		   bool is_32bit, bool *has_expression);

/* Where the rules for a 32-bit process expect its si and di, which it saves across calls. */
#define RULES_32BIT_SI 12
#define RULES_32BIT_DI 13
/* Where they say that its caller's sp is saved, as those of a signal frame may. */
#define RULES_32BIT_SP 14

#endif
