// SPDX-License-Identifier: GPL-2.0
/*
 * The files that a switch and a capture run through are compiled as one. A function marked __flatten
 * then gets its own copy of all that it calls, made for its arguments. Calls between these files, and tests
 * for cases that a capture never has, would be a sixth of its cost. What is rare is marked noinline.
 * gcc leaves out a static function whose arguments it has rewritten, so some are marked __always_inline.
 */
#include "capture/capture.c"
#include "capture/capture_queue.c"
#include "capture/record.c"
#include "clock.c"
#include "objects/calls.c"
#include "objects/objects.c"
#include "probes.c"
#include "reduce/rate.c"
#include "reduce/repeats.c"
#include "reduce/sums.c"
#include "reduce/threshold.c"
#include "stacks/interpreter.c"
#include "stacks/known_stacks.c"
#include "stacks/user_stack.c"

#ifdef CONFIG_ARM64
#include "arch/arm64/user.c"
#else
#include "arch/x86/user.c"
#endif
