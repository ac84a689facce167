# Completion of sassscope for bash, generated from its --help. It needs no other package.

_sassscope() {
  local names='@NAMES@'
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=@DEFAULT_COMMAND@
  local options positional after_dashes value='' choices='' index word
  # bash makes three words of --format=json.
  if [[ $current == = ]]; then
    current=''
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  if [[ $COMP_CWORD -gt 1 && " $names " == *" ${COMP_WORDS[1]} "* ]]; then command=${COMP_WORDS[1]}; fi

  case $command in
@COMMANDS@
  esac

  for ((index = 1; index < COMP_CWORD; index++)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    value=$after_dashes
    [[ $value != none ]] || value=$positional
    [[ $value != program || $index -eq $((COMP_CWORD - 1)) ]] || value=file
    break
  done
  if [[ $COMP_CWORD -eq 1 ]]; then
    value=file choices="$names help"
    [[ $current != -* ]] || value=choice choices="$options --version"
  elif [[ ${COMP_WORDS[1]} == help ]]; then
    value=none
    [[ $COMP_CWORD -gt 2 ]] || choices=$names
  elif [[ -z $value ]]; then
    value=$positional
    [[ $current != -* ]] || value=choice choices=$options
  fi

  COMPREPLY=()
  if [[ $value == program && $current != */* ]]; then
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -c -- "$current")
  else
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -W "$choices" -- "$current")
  fi
  # Where there is no reply, readline completes paths, and quotes them. macOS's bash 3 has no compopt.
  case $value in
    file | program) ;;
    folder) compopt +o default -o dirnames 2>/dev/null ;;
    *) compopt +o default 2>/dev/null ;;
  esac
  return 0
}

complete -o default -F _sassscope sassscope
