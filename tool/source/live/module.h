/* SPDX-License-Identifier: GPL-2.0 */
/* The installed module. */
#ifndef SOURCE_LIVE_MODULE_H
#define SOURCE_LIVE_MODULE_H

#include <stdbool.h>

/* Leaves errno as it is. */
bool module_is_loaded(void);

/* Why that kernel has no module, and the remedy. To free. */
char *module_explain_absence(const char *release);

/* For root. Fails with the remedy. */
int module_load(void);
/*
 * The path of the module that is installed for @release, to free; or NULL. A link that RHEL has
 * made to another kernel's module does not count, because that module refuses to load.
 */
char *module_find_installed(const char *release);

#endif
