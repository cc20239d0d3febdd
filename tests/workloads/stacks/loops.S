/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that never run, with unwind rules that would hang or crash a trusting reader. */

	.macro function name, rule:vararg
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	\rule
	nop
	call *%rax
	ret
	.cfi_endproc
	.size \name, . - \name
	.endm

	.macro by_frame_pointer
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
	.endm

	.macro endless_signal
	.cfi_signal_frame
	.cfi_def_cfa_offset 0
	.cfi_offset %rip, 0
	.endm

	.macro standstill
	.cfi_def_cfa_offset 0
	.cfi_offset %rip, 0
	.endm

	.macro remember_much
	.rept 10000
	.cfi_remember_state
	.endr
	.endm

	.macro push_much
	.cfi_escape 0x0f, 120
	.rept 120
	.cfi_escape 0x30
	.endr
	.endm

	.text
	function sound, .cfi_def_cfa_offset 8
	function also, .cfi_def_cfa_offset 8
	function framed, by_frame_pointer
	/* The frame's address by an expression that jumps back, divides by 0, or pops nothing. */
	function jumps_back, .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
	function divides, .cfi_escape 0x0f, 3, 0x31, 0x30, 0x1b
	function pops_nothing, .cfi_escape 0x0f, 2, 0x13, 0x13
	function pushes_much, push_much
	function wild_register, .cfi_def_cfa 1000, 8
	function remembers_much, remember_much
	function restores_nothing, .cfi_escape 0x0b
	function stands_still, standstill
	function signals_itself, endless_signal

	.section .note.GNU-stack, "", @progbits
