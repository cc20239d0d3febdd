/* SPDX-License-Identifier: GPL-2.0 */
/* Which system calls wait on an object, and how their arguments name it. */
#ifndef OFFCPU_OBJECTS_CALLS_H
#define OFFCPU_OBJECTS_CALLS_H

#include "arch/calls.h"
#include "offcpu.h"

enum call_kind calls_kind(const struct offcpu_syscall *syscall);
/* The same for the first argument of socketcall(). */
enum call_kind calls_socketcall_kind(u32 call);
/* The call that restart_syscall() continues with @function. @text has KSYM_SYMBOL_LEN bytes. */
enum offcpu_restarted calls_restarted(unsigned long function, char *text);

#endif
