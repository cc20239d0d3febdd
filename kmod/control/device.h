/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/offcpu. */
#ifndef OFFCPU_CONTROL_DEVICE_H
#define OFFCPU_CONTROL_DEVICE_H

int offcpu_device_init(void);
void offcpu_device_deinit(void);

#endif
