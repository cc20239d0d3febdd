/* SPDX-License-Identifier: GPL-2.0 */
/* The closing summary: where the time went, what is missing, and what to change about it. */
#ifndef VIEW_SUMMARY_H
#define VIEW_SUMMARY_H

#include "view/view.h"

/* No format that users can ask for: it goes to standard error. */
extern const struct view_type summary_view;

#endif
