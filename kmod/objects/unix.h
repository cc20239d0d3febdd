/* SPDX-License-Identifier: GPL-2.0 */
/* What only Unix sockets have. The socket's file must stay open. Any context. */
#ifndef OFFCPU_OBJECTS_UNIX_H
#define OFFCPU_OBJECTS_UNIX_H

#include "trace.h"

struct sock;

u32 unix_flags(struct sock *sk);
void unix_describe(const struct trace *trace, struct sock *sk, struct offcpu_descriptor *out,
		   char *name, u32 room);

#endif
