# SPDX-License-Identifier: GPL-2.0
# Makes the man page: offcpu-read --help | awk -v version=N -f manual.awk - offcpu-read.1.in
# A line of the template such as @OPTIONS@ stands for that part of the help.

function roff(text,    out, i, c) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c)
	}
	return "\\&" out
}

function add(line) {
	parts[part] = parts[part] line "\n"
}

# The first `size` characters of the line are a term, and the rest describes it.
function add_term(size,    term, rest) {
	term = substr($0, 3, size - 2)
	sub(/ +$/, "", term)
	rest = substr($0, size + 1)
	sub(/^ +/, "", rest)
	add(".TP\n\\fB" roff(term) "\\fR")
	if (rest != "")
		add(roff(rest))
}

NR != FNR {
	if ($0 !~ /^@[A-Z]+@$/) {
		gsub(/@VERSION@/, version)
		print
	} else if ($0 in parts) {
		printf "%s", parts[$0]
	} else {
		print "manual.awk: --help has nothing for " $0 >"/dev/stderr"
		exit 1
	}
	next
}

FNR == 1 { part = "@SUMMARY@" }
/^$/ { next }
/^Usage: / { part = "@USAGE@"; add(roff(substr($0, 8))); part = "@OPTIONS@"; next }
/^Examples:$/ { part = "@EXAMPLES@"; next }
/^Formats.*:$/ { part = "@FORMATS@"; next }
/^[^ ].*:$/ { part = "@OPTIONS@"; add(".SS " roff(substr($0, 1, length($0) - 1))); next }
/^[^ ]/ && part != "@SUMMARY@" { part = "@NOTES@" }

part == "@OPTIONS@" && match($0, /^  (-[A-Za-z], )?--[^ ]+( [^ ]+)?/) {
	add_term(RLENGTH)
	next
}
part == "@FORMATS@" && match($0, /^  [a-z]+( +\.[^ ]+)?/) { add_term(RLENGTH); next }
# An example's description starts after a gap, or else where the last one did.
part == "@EXAMPLES@" && /^  [^ ]/ {
	if (match($0, /^  [^ ]+( [^ ]+)*  +/))
		column = RLENGTH
	add_term(substr($0, column, 1) == " " ? column : length($0))
	next
}
{ sub(/^ +/, ""); add(roff($0)) }
