/* SPDX-License-Identifier: GPL-2.0 */
/* Replaces kernel addresses by tokens, so that a user can get their names but not their values. */
#ifndef OFFCPU_UNPRIVILEGED_TOKENS_H
#define OFFCPU_UNPRIVILEGED_TOKENS_H

#include <linux/types.h>

struct token_table;

struct token_table *tokens_create(void);
void tokens_destroy(struct token_table *tokens);

/* Replaces each address by its token, or by 0 if the table is full. Interrupts are off. */
void tokens_replace(struct token_table *tokens, unsigned long *addresses, unsigned int count);
/* The address behind a token, or behind the number before one. 0 for any other. */
unsigned long tokens_resolve(const struct token_table *tokens, u64 token);

#endif
