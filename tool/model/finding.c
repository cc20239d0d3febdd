// SPDX-License-Identifier: GPL-2.0
#include "model/chain_words.h"
#include "model/finding.h"

const char *const certainty_names[NR_CERTAINTIES] = { "certain", "likely", "guess" };

void add_brief_finding(struct buffer *out, const struct finding *finding)
{
	const char *end = strstr(finding->text, ". ");
	const struct chain *chain = finding->chain;

	buffer_add(out, finding->text,
		   end ? (size_t)(end - finding->text) + 1 : strlen(finding->text));
	if (!end || !chain || (!chain_root(chain) && !finding->service))
		return;
	buffer_add_string(out, " In the end, ");
	add_link(out, chain->links[chain_root(chain)], true);
	buffer_add_string(out, ".");
}
