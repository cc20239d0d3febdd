/* SPDX-License-Identifier: GPL-2.0 */
/* Where a build of PHP keeps what a walk reads. */
#ifndef SYMBOLIZE_PHP_LAYOUT_H
#define SYMBOLIZE_PHP_LAYOUT_H

#include "offcpu.h"
#include "symbolize/maps/binary.h"

/* Fills in all but the slot and what the walk applies to. Returns NULL, or why it cannot. */
const char *php_walk(struct offcpu_walk *walk, struct binary *binary, uint64_t bias);

#endif
