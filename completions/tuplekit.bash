# Completions for bash. The programs work out the choices; status 1 asks for a file's name.
_tuplekit() {
	local previous=$3 choices
	# bash makes three words of --format=csv.
	if [[ $3 = = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
	if ! choices=$(command "${1##*/}" --complete "$previous" "$2" "${COMP_WORDS[@]}" 2>/dev/null); then
		compopt -o default
	elif [[ $choices ]]; then
		mapfile -t COMPREPLY <<<"$choices"
		COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
	fi
}

complete -F _tuplekit splitlines colscan tuplecat tcompress
