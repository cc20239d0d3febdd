// SPDX-License-Identifier: GPL-2.0
/* Method leads to ConstMethod, which has the bytecodes and the lines, and on to the class. */
#include "symbolize/hotspot/method.h"
#include "util/text.h"

#define MAX_SYMBOL 2048
#define HAS_LINES 1
#define LONG_PAIR 0xff
/* A method has under 65,536 bytes of code, and so as many lines at most. */
#define MAX_PAIRS 65536

bool symbol_add_text(const struct jvm *jvm, uint64_t symbol, struct buffer *out)
{
	size_t size = jvm_short(jvm, symbol + jvm->at.symbol_length), i;
	unsigned char text[MAX_SYMBOL];

	if (!symbol || !size || size > sizeof(text) ||
	    !remote_read(jvm->remote, symbol + jvm->at.symbol_body, text, size) ||
	    memchr(text, '\0', size))
		return false;
	for (i = 0; i < size; i++) {
		/* Java's UTF-8 has a character beyond 16 bits as two halves of three bytes. */
		if (i + 6 <= size && text[i] == 0xed && text[i + 1] >> 4 == 0xa &&
		    text[i + 3] == 0xed) {
			add_code_point(out,
				       0x10000 + ((text[i + 1] & 0xf) << 16 |
						  (text[i + 2] & 0x3f) << 10 |
						  (text[i + 4] & 0xf) << 6 | (text[i + 5] & 0x3f)));
			i += 5;
		} else {
			buffer_add(out, &text[i], 1);
		}
	}
	return true;
}

/* The address of an entry of a constant pool, or 0. */
static uint64_t pool_entry(const struct jvm *jvm, uint64_t pool, uint16_t index)
{
	if (!index || index >= jvm_int(jvm, pool + jvm->at.pool_length))
		return 0;
	return pool + jvm->at.pool_size + sizeof(uint64_t) * index;
}

static int32_t take_signed(const struct jvm *jvm, uint64_t *address)
{
	uint32_t number = jvm_take_number(jvm, address);

	return (int32_t)(number >> 1 ^ -(number & 1));
}

/* The table follows the bytecodes. As in Method::line_number_from_bci(), it need not be sorted. */
static uint32_t find_line(const struct jvm *jvm, uint64_t constant, int32_t wanted)
{
	uint64_t next = constant + jvm->at.const_size +
			jvm_short(jvm, constant + jvm->at.code_size);
	int64_t bci = 0, line = 0, best_bci = 0, best_line = 0;
	unsigned int pair, i;

	if (wanted == NO_BCI || !(jvm_byte(jvm, constant + jvm->at.const_flags) & HAS_LINES))
		return 0;
	/* -1 is the entry of a synchronized method. */
	wanted = wanted < 0 ? 0 : wanted;
	for (i = 0; i < MAX_PAIRS && (pair = jvm_byte(jvm, next++)); i++) {
		bci += pair == LONG_PAIR ? take_signed(jvm, &next) : (int32_t)(pair >> 3);
		line += pair == LONG_PAIR ? take_signed(jvm, &next) : (int32_t)(pair & 7);
		if (bci > wanted || bci < best_bci)
			continue;
		best_bci = bci;
		best_line = line;
		if (bci == wanted)
			break;
	}
	return best_line > 0 && best_line <= UINT16_MAX ? best_line : 0;
}

/* A hidden class's name ends in its address, which would set equal stacks apart. */
static void tidy_class_name(struct buffer *name)
{
	char *text = buffer_string(name), *next = strstr(text, "+0x") ?: strstr(text, "/0x");

	if (next && !next[3 + strspn(next + 3, "0123456789abcdef")])
		name->size = next - text;
	for (next = text; (next = strchr(next, '/'));)
		*next = '.';
}

static const char *find_source(const struct jvm *jvm, uint64_t pool, uint64_t class)
{
	uint16_t index = jvm_short(jvm, jvm->at.pool_source != ABSENT ?
						pool + jvm->at.pool_source :
						class + jvm->at.class_source);
	uint64_t entry = pool_entry(jvm, jvm_word(jvm, class + jvm->at.class_constants), index);
	struct buffer text = { 0 };
	const char *source;

	source = intern_name(entry && symbol_add_text(jvm, jvm_word(jvm, entry), &text) ?
				     buffer_string(&text) :
				     DSO_UNKNOWN);
	buffer_deinit(&text);
	return source;
}

/* Names that a program generates mostly differ in their ends. */
static void guard_symbol(const struct jvm *jvm, struct site *site, uint64_t pointer)
{
	uint64_t symbol = jvm_word(jvm, pointer),
		 size = jvm_short(jvm, symbol + jvm->at.symbol_length);
	unsigned int guarded = max_u64(min_u64(size, 8), 1);

	site_guard(site, jvm, pointer, 8);
	site_guard(site, jvm, symbol + jvm->at.symbol_body + size - guarded, guarded);
}

bool method_add_frame(const struct jvm *jvm, struct site *site, uint64_t method, int32_t bci)
{
	uint64_t constant = jvm_word(jvm, method + jvm->at.const_method);
	uint64_t pool = jvm_word(jvm, constant + jvm->at.constants);
	uint64_t class = jvm_word(jvm, pool + jvm->at.pool_holder);
	uint64_t entry = pool_entry(jvm, pool, jvm_short(jvm, constant + jvm->at.name_index));
	struct buffer name = { 0 };
	bool is_sound;

	/* A class leads to its pool and back. After a redefinition, an old method has an older one. */
	is_sound = entry && class && !((method | constant | pool | class) % sizeof(uint64_t)) &&
		   jvm_word(jvm, jvm_word(jvm, class + jvm->at.class_constants) +
					 jvm->at.pool_holder) == class
		   && bci <= jvm_short(jvm, constant + jvm->at.code_size) &&
		   symbol_add_text(jvm, jvm_word(jvm, class + jvm->at.class_name), &name);
	if (is_sound) {
		tidy_class_name(&name);
		buffer_add_string(&name, ".");
		is_sound = symbol_add_text(jvm, jvm_word(jvm, entry), &name);
	}
	if (is_sound) {
		*APPEND(site->frames.items, site->frames.count) = (struct frame){
			.name = intern_name(buffer_string(&name)),
			.dso = intern(DSO_JAVA),
			.file = find_source(jvm, pool, class),
			.line = find_line(jvm, constant, bci),
			.language = LANGUAGE_JAVA,
			.has_symbol = true,
		};
	}
	/* Compiled code keeps its methods, and has guards of its own. */
	if (is_sound && !site->nr_guards) {
		site_guard(site, jvm, method + jvm->at.const_method, 8);
		site_guard(site, jvm, constant + jvm->at.constants, 8);
		guard_symbol(jvm, site, class + jvm->at.class_name);
		guard_symbol(jvm, site, entry);
	}
	buffer_deinit(&name);
	return is_sound;
}

int32_t method_bci(const struct jvm *jvm, uint64_t method, uint64_t pointer)
{
	uint64_t constant = jvm_word(jvm, method + jvm->at.const_method);
	uint64_t bci = pointer - constant - jvm->at.const_size;

	return bci < jvm_short(jvm, constant + jvm->at.code_size) ? (int32_t)bci : NO_BCI;
}
