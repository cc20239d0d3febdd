/* SPDX-License-Identifier: GPL-2.0 */
/* The setters that the table of options names. Each is an option_setter. */
#ifndef CLI_SETTERS_H
#define CLI_SETTERS_H

#include "cli/options.h"

int set_pids(struct options *options, const char *option, const char *value);
int set_tids(struct options *options, const char *option, const char *value);
int set_comms(struct options *options, const char *option, const char *value);
int set_ports(struct options *options, const char *option, const char *value);
int set_slower_than(struct options *options, const char *option, const char *value);
int set_cgroup(struct options *options, const char *option, const char *value);
int set_cgroup_of(struct options *options, const char *option, const char *value);
int set_cpus(struct options *options, const char *option, const char *value);
int set_threshold(struct options *options, const char *option, const char *value);
int set_threshold_ms(struct options *options, const char *option, const char *value);
int set_threshold_us(struct options *options, const char *option, const char *value);
int set_max_wait(struct options *options, const char *option, const char *value);
int set_max_rate(struct options *options, const char *option, const char *value);
int set_short_waits(struct options *options, const char *option, const char *value);
int set_states(struct options *options, const char *option, const char *value);
int set_focus(struct options *options, const char *option, const char *value);
int set_ignore(struct options *options, const char *option, const char *value);
int set_wanted_causes(struct options *options, const char *option, const char *value);
int set_cause_table(struct options *options, const char *option, const char *value);
int set_from(struct options *options, const char *option, const char *value);
int set_to(struct options *options, const char *option, const char *value);
int set_unwind(struct options *options, const char *option, const char *value);
int set_runtimes(struct options *options, const char *option, const char *value);
int set_stack_size(struct options *options, const char *option, const char *value);
int set_frequency(struct options *options, const char *option, const char *value);
int set_context(struct options *options, const char *option, const char *value);
int set_buffer_size(struct options *options, const char *option, const char *value);
int set_max_threads(struct options *options, const char *option, const char *value);
int set_output(struct options *options, const char *option, const char *value);
int set_format(struct options *options, const char *option, const char *value);
int set_folded(struct options *options, const char *option, const char *value);
int set_input(struct options *options, const char *option, const char *value);
int set_weight(struct options *options, const char *option, const char *value);
int set_object(struct options *options, const char *option, const char *value);
int set_by(struct options *options, const char *option, const char *value);
int set_top(struct options *options, const char *option, const char *value);
int set_label(struct options *options, const char *option, const char *value);
int set_unit(struct options *options, const char *option, const char *value);
int set_unused_count(struct options *options, const char *option, const char *value);
int set_interval(struct options *options, const char *option, const char *value);
int set_trigger(struct options *options, const char *option, const char *value);
int set_window(struct options *options, const char *option, const char *value);
int set_keep(struct options *options, const char *option, const char *value);
int set_exec(struct options *options, const char *option, const char *value);
int set_baseline(struct options *options, const char *option, const char *value);
int set_baseline_from(struct options *options, const char *option, const char *value);
int set_baseline_to(struct options *options, const char *option, const char *value);

#endif
