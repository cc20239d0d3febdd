#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Writes a header with HAS_NAME for each PROBE_NAME in features.c that compiles.
# Usage: features.sh OUTPUT RELEASE COMPILER [FLAG...]
set -eu

output=$1
release=$2
shift 2
source=$(dirname "$0")/features.c
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A warning is no answer: a vendor's headers, or a newer compiler, can give some for any file.
probe() {
	name=$1
	shift
	"$@" -DKBUILD_MODNAME='"offcpu"' -DKBUILD_BASENAME='"features"' "-DPROBE_$name" \
		-Wno-error -Werror=implicit-function-declaration -Wno-missing-prototypes \
		-fsyntax-only "$source"
}

# Without this, a broken toolchain would read as a kernel that has nothing.
if ! probe NOTHING "$@"; then
	echo "offcpu: $1 cannot compile against the headers of $release:" \
		"use the compiler that built that kernel (make CC=...)" >&2
	exit 1
fi

sed -n 's/^#ifdef PROBE_//p' "$source" >"$scratch/names"
cpus=$(nproc) started=0
while read -r each; do
	# A compiler takes 100 MB, and DKMS runs this on servers that are at work.
	[ $((started % cpus)) != 0 ] || wait
	started=$((started + 1))
	if probe "$each" "$@" 2>/dev/null; then
		echo "#define HAS_$each 1"
	else
		echo "/* no HAS_$each */"
	fi >"$scratch/$each.h" &
done <"$scratch/names"
wait
cat "$scratch"/*.h >"$output"
