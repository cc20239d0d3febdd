/* SPDX-License-Identifier: GPL-2.0 */
/* The step from 64-bit code on x86-64 that lies in a file, and has no unwind table. */
#ifndef SYMBOLIZE_UNWIND_X86_H
#define SYMBOLIZE_UNWIND_X86_H

#include "symbolize/unwind/walk.h"

/*
 * @address is that of frame.pc in @binary's image. Returns false if it finds no caller that passes
 * the checks. Sets walk->in_trampoline if the frame was a signal's.
 */
bool x86_step_without_table(struct walk *walk, struct binary *binary, uint64_t address);
/* Where the call before @pc leads, if it is a direct one in a file. Otherwise 0. */
uint64_t x86_call_target(struct walk *walk, uint64_t pc);

#endif
