/* SPDX-License-Identifier: GPL-2.0 */
/* What libFuzzer calls and gives. Its own headers come with a package that the linters lack. */
#ifndef FUZZ_LIBFUZZER_H
#define FUZZ_LIBFUZZER_H

#include "util/util.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);
void __lsan_do_leak_check(void);

#endif
