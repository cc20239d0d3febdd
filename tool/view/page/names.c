// SPDX-License-Identifier: GPL-2.0
/* Each text and each stack is written once, because that keeps the page small. */
#include "model/words.h"
#include "view/json_writer.h"
#include "view/page/names.h"

static void add_escaped(struct buffer *out, const char *text)
{
	struct buffer plain = { 0 };

	add_plain(&plain, text, "");
	add_json(out, buffer_string(&plain));
	buffer_deinit(&plain);
}

void page_add_text(struct buffer *out, const char *key, const char *text)
{
	if (!text)
		return;
	add_key(out, key);
	add_escaped(out, text);
}

static size_t *find_name(struct page_names *names, const char *name)
{
	bool added;
	size_t *number = map_get(&names->numbers, name, strlen(name), sizeof(*number), &added);

	if (added) {
		*number = names->numbers.count - 1;
		buffer_add_string(&names->names_json, *number ? "," : "");
		add_escaped(&names->names_json, name);
	}
	return number;
}

size_t page_name_of_value(struct page_names *names, struct value value)
{
	names->text.size = 0;
	value_describe(&names->text, value);
	return *find_name(names, buffer_string(&names->text));
}

static void descend(void *context, const char *name, bool in_kernel)
{
	struct page_names *names = context;
	size_t known = names->tree.nodes.count, parent = names->node->number;
	const size_t *number = find_name(names, name);

	names->node = tree_child(&names->tree, names->node, map_key(number), in_kernel);
	if (names->node->number > known)
		buffer_printf(&names->nodes_json, ",%zu,%zu", names->node->number - parent,
			      2 * *number + in_kernel);
}

struct frame_visitor page_begin_stack(struct page_names *names)
{
	names->node = &names->tree.root;
	return (struct frame_visitor){ descend, names, false };
}

static void add_words(struct page_names *names, const char *key, const char *cause,
		      const char *object)
{
	names->text.size = 0;
	add_reason(&names->text, cause, object, NULL);
	page_add_text(&names->causes_json, key, buffer_string(&names->text));
}

void page_note_cause(struct page_names *names, const char *cause)
{
	struct buffer *out = &names->causes_json;
	bool added;

	cause = intern_constant(cause);
	map_get(&names->causes, &cause, sizeof(cause), 0, &added);
	if (!added)
		return;
	buffer_printf(out, "%s{\"name\":%zu,\"colour\":\"#%06x\"",
		      names->causes.count > 1 ? "," : "", *find_name(names, cause),
		      cause_colour(cause));
	add_bool(out, "planned", cause_has(cause, TRAIT_PLANNED));
	add_words(names, "words", cause, NULL);
	add_words(names, "beforeObject", cause, "");
	close_object(out);
}

void page_names_write(struct page_names *names, struct buffer *out)
{
	buffer_printf(out, ",\n\"causes\":[%s],\n\"nodes\":[0,0%s],\n\"names\":[%s]",
		      buffer_string(&names->causes_json), buffer_string(&names->nodes_json),
		      buffer_string(&names->names_json));
}

void page_names_deinit(struct page_names *names)
{
	map_clear(&names->numbers);
	map_clear(&names->causes);
	map_clear(&names->tree.nodes);
	buffer_deinit(&names->names_json);
	buffer_deinit(&names->nodes_json);
	buffer_deinit(&names->causes_json);
	buffer_deinit(&names->text);
}
