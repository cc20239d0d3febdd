/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the values of options. Each function fails with a message that names @option. */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include "util/util.h"

/* A number without a unit counts in @bare_ns. If that is 0, only "0" may stand bare. */
int parse_duration(const char *option, const char *text, uint64_t bare_ns, uint64_t *ns);
/* Takes K, M, G and T. */
int parse_size(const char *option, const char *text, uint64_t least, uint64_t most,
	       uint64_t *bytes);
int parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
		uint64_t *count);
/* Returns the index of @text among the words of @choices, which are separated by "|". */
int parse_choice(const char *option, const char *text, const char *choices);

/* Calls @each for every item of a comma list, until one fails. */
int parse_list(const char *option, const char *text,
	       int (*each)(const char *option, const char *item, void *context), void *context);

/* Without the spaces at its ends, which all of the above ignore. Interned. */
const char *trimmed(const char *text);

#endif
