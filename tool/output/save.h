/* SPDX-License-Identifier: GPL-2.0 */
/* Saves what the live screen remembers. */
#ifndef OUTPUT_SAVE_H
#define OUTPUT_SAVE_H

#include "view/intervals.h"

/* Writes them as one recording in the current folder. Returns its name, to free, or fails with NULL. */
char *save_recordings(const struct intervals *intervals);

#endif
