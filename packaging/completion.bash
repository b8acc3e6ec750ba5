# Bash completion for grism. It reads the program's own help, so it knows every command and option.

_grism() {
  local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} help entry words
  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    words="$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
  else
    # One line an option: its names, its value if it takes one, and what it does.
    help=$("$program" "$command" --help 2>/dev/null | sed -z 's/\n \{10,\}/  /g' | grep '^  -')
    entry=$(grep -E -- "^  ([^ ]+,)?${previous//[^a-z-]/}(,[^ ]+)? [^ ]" <<<"$help")
    if [[ $previous == -* && $entry ]]; then
      words=$(sed -n 's/.*: \(\([a-z0-9-]\+, \)\+[a-z0-9-]\+\)$/\1/p' <<<"$entry" | tr -d ,)
    elif [[ $word == -* ]]; then
      words=$(grep -o '^  [^ ]*' <<<"$help" | grep -o -- '--[a-z0-9-]*')
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

# With nothing to offer, Bash completes file names.
complete -o default -F _grism grism
