/* SPDX-License-Identifier: GPL-2.0 */
/* What /sys says of block devices. */
#ifndef UTIL_BLOCK_DEVICE_H
#define UTIL_BLOCK_DEVICE_H

#include <sys/types.h>

#include "util/util.h"

/* Interned, or NULL if no block device has that number. */
const char *block_device_name(dev_t device);
/*
 * The device's name and those of all that lie on it, such as partitions and logical volumes, each with a space
 * before and after it. Interned.
 */
const char *block_device_volumes(const char *name);

#endif
