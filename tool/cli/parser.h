/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of parsing the command line. */
#ifndef CLI_PARSER_H
#define CLI_PARSER_H

#include "cli/options.h"
#include "cli/table.h"

/* Parses the value of one option, which was spelt @option. */
int take_value(struct options *options, int id, const char *option, const char *value);

/* Weighs the options against each other. @given has each as it was spelt, or NULL. */
int options_complete(struct options *options, char *const *given);

#endif
