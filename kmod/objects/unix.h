/* SPDX-License-Identifier: GPL-2.0 */
/* What only Unix sockets have. The socket's file must stay open. Any context. */
#ifndef OFFCPU_OBJECTS_UNIX_H
#define OFFCPU_OBJECTS_UNIX_H

#include "core/trace.h"

struct sock;

u32 unix_flags(struct sock *sk);
/* Sets the name of @endpoint to that of @sk, which may have been freed. Returns whether it has one. */
bool unix_name_endpoint(const struct sock *sk, struct offcpu_endpoint *endpoint);
void unix_describe(const struct trace *trace, struct sock *sk, struct offcpu_descriptor *out,
		   char *name, u32 room);

#endif
