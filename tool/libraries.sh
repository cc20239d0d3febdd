#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Finds which of the reader's libraries link, and writes that as make variables.
# Usage: libraries.sh OUTPUT COMPILER [FLAG...]
# It asks again when the flags change, or a system header folder does.
set -eu

output=$1
shift
stamp="# $* ${WITHOUT:-}"
if [ -f "$output" ] && [ "$(head -n 1 "$output")" = "$stamp" ] &&
	[ -z "$(find /usr/include/. /usr/include/*/ "$0" -maxdepth 0 -newer "$output")" ]; then
	exit 0
fi

# links HEADER FUNCTION LIBRARIES COMPILER [FLAG...]
links() {
	program="#include <$1>
int main(void) { void *volatile used = (void *)$2; return !used; }"
	libraries=$3
	shift 3
	# shellcheck disable=SC2086 # a list of words
	echo "$program" | "$@" -DHAVE_DECL_BASENAME -x c - -o "$output.probe" $libraries 2>/dev/null
}

defines='' libs='' with='' without='' missing=''

# optional NAME MACRO HEADER FUNCTION LIBRARIES COMPILER [FLAG...]
optional() {
	name=$1 macro=$2
	shift 2
	case " ${WITHOUT:-} " in
	*" $name "*) ;;
	*)
		if links "$@"; then
			defines="$defines -D$macro" libs="$libs $3" with="$with $name"
			return
		fi
		;;
	esac
	without="$without $name"
}

optional libdw HAVE_LIBDW elfutils/libdw.h dwarf_setalt "-ldw" "$@"
optional liblzma HAVE_LZMA lzma.h lzma_code "-llzma" "$@"
optional libiberty HAVE_LIBIBERTY libiberty/demangle.h cplus_demangle_v3_callback "-liberty" "$@"
optional libiberty-rust HAVE_RUST_DEMANGLE libiberty/demangle.h rust_demangle_callback "-liberty" "$@"
optional debuginfod HAVE_DEBUGINFOD elfutils/debuginfod.h "sizeof(&debuginfod_begin)" "-ldl" "$@"

required="-lunwind-x86_64 -lunwind -lelf -lz"
if ! links libunwind-x86_64.h unw_step "$required" "$@"; then
	missing="offcpu-read needs libelf, zlib and libunwind. Install libelf-dev, zlib1g-dev and"
	missing="$missing libunwind-dev (Debian, Ubuntu), or elfutils-libelf-devel, zlib-devel and"
	missing="$missing libunwind-devel (RHEL)."
fi
rm -f "$output.probe"

cat >"$output" <<END
$stamp
LIBRARY_CPPFLAGS :=$defines -DBUILT_WITH='"$with"' -DBUILT_WITHOUT='"$without"'
LIBRARY_LIBS :=$libs $required
LIBRARIES_MISSING := $missing
END
