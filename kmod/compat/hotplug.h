/* SPDX-License-Identifier: GPL-2.0 */
/* Tells of CPUs that come and go. */
#ifndef OFFCPU_COMPAT_HOTPLUG_H
#define OFFCPU_COMPAT_HOTPLUG_H

/*
 * @coming is called for each online CPU, perhaps twice, and then before any CPU
 * starts. @gone is called after one has stopped. Both may sleep, and return 0.
 */
int compat_hotplug_init(int (*coming)(unsigned int cpu), int (*gone)(unsigned int cpu));
void compat_hotplug_deinit(void);

#endif
