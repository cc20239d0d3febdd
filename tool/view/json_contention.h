/* SPDX-License-Identifier: GPL-2.0 */
/* A link's neighbours and limits, in json. */
#ifndef VIEW_JSON_CONTENTION_H
#define VIEW_JSON_CONTENTION_H

#include "model/contention.h"

/* Adds the member "contention" to an open object. Leaves NULL out. */
void add_json_contention(struct buffer *out, const struct contention *contention);

#endif
