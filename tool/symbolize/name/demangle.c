// SPDX-License-Identifier: GPL-2.0
/* Demangles with libiberty, once for each name that is printed. */
#include "symbolize/name/demangle.h"
#include "util/map.h"

#ifdef HAVE_LIBIBERTY
#include <setjmp.h>
/* Without this, the header declares a basename() that clashes with the C library's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Back-references let a short symbol stand for gigabytes. */
#define MAX_NAME_SIZE 16384
/* libiberty's own limit is 1,024 bytes. It needs a few hundred bytes of stack for each. */
#define MAX_SYMBOL_SIZE 4096
#ifndef DMGL_NO_RECURSE_LIMIT
#define DMGL_NO_RECURSE_LIMIT 0
#endif

static struct buffer text;
static jmp_buf too_long;

static void collect(const char *part, size_t size, void *unused)
{
	if (text.size + size > MAX_NAME_SIZE)
		longjmp(too_long, 1);
	buffer_add(&text, part, size);
}

/* The entry points with a callback are those that do not exit when memory runs out. */
static bool try_each(const char *symbol)
{
	if (setjmp(too_long) || strlen(symbol) > MAX_SYMBOL_SIZE) {
		warn_later("some names stay mangled, because they are too long");
		return false;
	}
#ifdef HAVE_RUST_DEMANGLE
	/* First, because Rust's older scheme is also valid C++. */
	text.size = 0;
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, collect, NULL))
		return true;
#endif
	text.size = 0;
	return cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, collect, NULL);
}

const char *demangle(const char *symbol)
{
	static struct map known;
	static unsigned int sweeps;
	const char **name;

	if (sweeps != names_sweeps)
		map_clear(&known);
	sweeps = names_sweeps;
	symbol = intern_name(symbol);
	if (!starts_with(symbol, "_Z") && !starts_with(symbol, "_R"))
		return symbol;
	name = map_get(&known, &symbol, sizeof(symbol), sizeof(*name), NULL);
	if (!*name)
		*name = try_each(symbol) && text.size ? intern_name_n(text.data, text.size) :
							symbol;
	return *name;
}
#else
const char *demangle(const char *symbol)
{
	if (starts_with(symbol, "_ZN"))
		warn_later(
			"C++ and Rust names stay mangled, because offcpu-read was built without libiberty");
	return intern_name(symbol);
}
#endif
