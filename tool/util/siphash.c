// SPDX-License-Identifier: GPL-2.0
/* As defined by Aumasson and Bernstein. None of the reader's libraries has a one-way hash on EL7. */
#include "util/siphash.h"

static uint64_t rotate(uint64_t word, unsigned int bits)
{
	return word << bits | word >> (64 - bits);
}

static void mix(uint64_t *to, uint64_t *from, unsigned int bits)
{
	*to += *from;
	*from = rotate(*from, bits) ^ *to;
}

static void run_rounds(uint64_t *state, unsigned int count)
{
	while (count--) {
		mix(&state[0], &state[1], 13);
		state[0] = rotate(state[0], 32);
		mix(&state[2], &state[3], 16);
		mix(&state[0], &state[3], 21);
		mix(&state[2], &state[1], 17);
		state[2] = rotate(state[2], 32);
	}
}

uint64_t siphash_of_key(uint64_t low, uint64_t high)
{
	uint64_t state[] = { low ^ 0x736f6d6570736575, high ^ 0x646f72616e646f6d,
			     low ^ 0x6c7967656e657261, high ^ 0x7465646279746573 };

	run_rounds(state, 2);
	state[2] ^= 0xff;
	run_rounds(state, 4);
	return state[0] ^ state[1] ^ state[2] ^ state[3];
}
