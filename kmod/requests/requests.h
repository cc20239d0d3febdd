/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace's life needs of this folder. "Requests" in offcpu.h says what the folder is for. */
#ifndef OFFCPU_REQUESTS_REQUESTS_H
#define OFFCPU_REQUESTS_REQUESTS_H

#include "capture/record.h"

extern const size_t requests_batches_size; /* for each CPU */
size_t requests_table_size(const struct offcpu_config *config);
/* Returns NULL on failure. vfree() frees the table. */
struct connections *requests_create_table(const struct offcpu_config *config);

/* These are under trace->mutex, and do nothing without OFFCPU_REQUESTS. The second follows the trace's end. */
void requests_sweep(struct trace *trace);
void requests_sweep_last(struct trace *trace, bool is_followed);
/* Of a trace that is detached: writes the record of the next batch, or returns false if none is left. */
bool requests_take_batch(struct trace *trace, struct record *record);

#endif
