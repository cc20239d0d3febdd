/* SPDX-License-Identifier: GPL-2.0 */
/* Puts a file of the source tree into the program, as a text. The Makefile tracks it. */
#ifndef UTIL_EMBED_H
#define UTIL_EMBED_H

#define EMBED(name, path)                                                                       \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT: a declarator */

#endif
