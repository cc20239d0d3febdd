/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_SIPHASH_H
#define UTIL_SIPHASH_H

#include <stdint.h>

/* SipHash-2-4 of no bytes. Only trying every key finds the key from that. */
uint64_t siphash_of_key(uint64_t low, uint64_t high);

#endif
