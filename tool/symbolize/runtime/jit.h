/* SPDX-License-Identifier: GPL-2.0 */
/* The runtimes of one process that generate code. They form a list, and @first may be NULL. */
#ifndef SYMBOLIZE_RUNTIME_JIT_H
#define SYMBOLIZE_RUNTIME_JIT_H

#include "symbolize/runtime/runtime.h"

/* Links those of @runtimes that generate code, and returns the first. An item may be NULL. */
struct runtime *jit_link(struct runtime *const *runtimes, size_t count);
/* Call it before a record is unwound. */
void jit_set_time(struct runtime *first, uint64_t round, uint64_t time_ns);

/* These do what struct jit_ops says, for whichever runtime the code belongs to. */
enum runtime_step jit_step(struct runtime *first, struct walk *walk, uint64_t *call);
bool jit_is_current(struct runtime *first, const struct call_list *list);
/* Returns false if @call is an ordinary address. */
bool jit_name_call(struct runtime *first, uint64_t call, struct frames *frames);

#endif
