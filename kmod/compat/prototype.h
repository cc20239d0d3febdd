/* SPDX-License-Identifier: GPL-2.0 */
/* Compares a probe with its tracepoint's prototype, because registration takes any pointer. */
#ifndef OFFCPU_COMPAT_PROTOTYPE_H
#define OFFCPU_COMPAT_PROTOTYPE_H

/* An assertion, and not a call: to gcc 4.8 a pointer of the wrong type is only a warning. */
#define CHECK_PROBE(tracepoint, probe)                                                       \
	_Static_assert(                                                                      \
		__builtin_types_compatible_p(typeof(check_trace_callback_type_##tracepoint), \
					     void(typeof(&*(probe)))),                       \
		"the probe does not fit this kernel's " #tracepoint)

#endif
