/* SPDX-License-Identifier: GPL-2.0 */
/* Turns signals into a request to stop. */
#ifndef SOURCE_LIVE_SIGNALS_H
#define SOURCE_LIVE_SIGNALS_H

#include "util/util.h"

/* Returns a descriptor that becomes readable at a request, or when a child exits. */
int signals_init(void);
/* Makes that descriptor unreadable again. */
void signals_clear(void);

/* Any thread. */
void request_stop(void);
bool stop_is_requested(void);
/* Whether what has not been written yet should be dropped. */
bool abort_is_requested(void);

/* Ends the current interval early. Any thread. The second says whether that was asked for, once. */
void request_new_interval(void);
bool take_request_for_new_interval(void);

#endif
