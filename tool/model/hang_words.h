/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the waits of a hang into sentences. */
#ifndef MODEL_HANG_WORDS_H
#define MODEL_HANG_WORDS_H

#include "model/process_words.h"
#include "model/profile.h"

/* "has waited 12.0 s for the lock on /run/x, which sh (812) holds, in main > flock". */
void add_hang_wait(struct buffer *out, struct profile *profile, const struct hang_wait *wait);
/* Adds a sentence that says what would end @wait, if that is plain. Returns whether it is. */
bool add_hang_remedy(struct buffer *out, const struct hang_wait *wait);

#endif
