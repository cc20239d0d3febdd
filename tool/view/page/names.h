/* SPDX-License-Identifier: GPL-2.0 */
/* The texts, stacks and causes that the page's data refer to. data.js describes the members. */
#ifndef VIEW_PAGE_NAMES_H
#define VIEW_PAGE_NAMES_H

#include "util/text.h"
#include "view/folded_key.h"
#include "view/tree.h"

/* A zeroed one is empty. */
struct page_names {
	struct map numbers; /* of the names, by their text */
	struct map causes; /* a set of names, by address */
	struct tree tree;
	struct node *node; /* the last frame that was visited */
	struct buffer names_json, nodes_json, causes_json, text;
};

size_t page_name_of_value(struct page_names *names, struct value value);
/* After the frames of a stack have been visited, names->node stands for that stack. */
struct frame_visitor page_begin_stack(struct page_names *names);
void page_note_cause(struct page_names *names, const char *cause);

/* These two are for an array, whose "[" is in the buffer already. The first adds a comma if one is due. */
static inline void page_next_item(struct buffer *out)
{
	if (out->data[out->size - 1] != '[')
		buffer_add_string(out, ",");
}

static inline void page_add_item(struct buffer *out, uint64_t number)
{
	page_next_item(out);
	add_decimal(out, number);
}

/* These two add members to a JSON object. The first escapes @text for people, and leaves NULL out. */
void page_add_text(struct buffer *out, const char *key, const char *text);
void page_names_write(struct page_names *names, struct buffer *out);
void page_names_deinit(struct page_names *names);

#endif
