# SPDX-License-Identifier: GPL-2.0
# Completes offcpu-read's command line, from its own --help.
# shellcheck shell=bash

# One line for each spelling of each option: the spelling, and what its value is called.
_offcpu_options() {
	"$1" --help | sed -nE \
		-e 's/^  (-[A-Za-z]), (--[a-z-]+)( [^ ]+)?.*/\1\3\n\2\3/p;t' \
		-e 's/^  (--[a-z-]+)( [^ ]+)?.*/\1\2/p'
}

_offcpu_formats() {
	"$1" --help | sed -nE '/^Formats/,/^$/s/^  ([a-z]+) .*/\1/p'
}

# Offers these words, for the last item of a comma list too.
_offcpu_offer() {
	local word=$1 before=
	[[ $word != *,* ]] || before=${word%,*},
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$2" -- "${word##*,}")
}

_offcpu_read() {
	local reader=$1 word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} i value
	COMPREPLY=()

	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		elif ((i + 1 == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$word")
		fi
		return
	done

	# Bash splits --option=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	value=$(_offcpu_options "$reader" | awk -v option="$option" '$1 == option { print $2 }')

	case $option:$value in
	--format:*) _offcpu_offer "$word" "$(_offcpu_formats "$reader")" ;;
	--state:*) _offcpu_offer "$word" "S D IO R T I" ;;
	*:FILE | *:PATH)
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -- "$word")
		;;
	*:PID*) _offcpu_offer "$word" "$(printf '%s\n' /proc/[0-9]* | sed 's,.*/,,')" ;;
	*:TID*) _offcpu_offer "$word" "$(printf '%s\n' /proc/[0-9]*/task/* | sed 's,.*/,,')" ;;
	*:[a-z]*[,\|]*) _offcpu_offer "$word" "${value//[,|]/ }" ;;
	*:) _offcpu_offer "$word" "$(_offcpu_options "$reader" | cut -d ' ' -f 1)" ;;
	esac
}

complete -F _offcpu_read offcpu-read
