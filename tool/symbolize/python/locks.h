/* SPDX-License-Identifier: GPL-2.0 */
/* CPython's global interpreter lock and its programs' locks, which a stripped build does not name. */
#ifndef SYMBOLIZE_PYTHON_LOCKS_H
#define SYMBOLIZE_PYTHON_LOCKS_H

#include "model/event.h"
#include "symbolize/runtime/remote.h"
#include "symbolize/python/version.h"

/* From its last_holder to the end of its futexes. */
#define GIL_SIZE 224

/* @path is the interpreter's binary. @is_in_runtime says that the futex lies in _PyRuntime. */
bool gil_is_awaited(const struct event *event, const struct python_version *version,
		    const char *path, bool is_in_runtime);
/* For a wait that is not for the GIL: an EVIDENCE_*, or NULL if it may be for work. */
const char *python_lock_evidence(const struct event *event, const char *path);
/* From 3.7: the address of its last_holder, given that of one of its futexes. Or 0. */
uint64_t gil_find_holder(struct remote *remote, const struct offcpu_walk *walk, uint64_t futex);

#endif
