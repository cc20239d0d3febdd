/* SPDX-License-Identifier: GPL-2.0 */
/* Names sockets, and says what a thread that waits on them is waiting for. */
#ifndef SOURCE_OBJECT_SOCKET_H
#define SOURCE_OBJECT_SOCKET_H

#include "model/network.h"
#include "model/object.h"
#include "model/record.h"
#include "model/stack.h"

/* Adds "tcp 10.0.0.5:5432" for a connection that was opened, and "tcp :80" for one that was accepted. */
void socket_name(struct buffer *out, const struct descriptor *socket);

struct identity descriptor_identity(const struct offcpu_descriptor *info);

/*
 * Chooses the descriptor that the wait was about, or NULL. Sets *@evidence to an EVIDENCE_*, or to
 * NULL if a wait for work and a wait for an answer would look the same.
 */
const struct descriptor *choose_descriptor(const struct decoded *record, const struct stack *kernel,
					   const char **evidence);

/* What TCP shows to hold an open wait up. */
enum network_part socket_stall(const struct offcpu_descriptor *info);

#endif
