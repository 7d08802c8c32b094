# Completion of cutriage for bash. The program itself says what can follow.
# shellcheck shell=bash

_cutriage() {
  local line=${COMP_LINE:0:COMP_POINT} words=() starts=() answer=() i word
  # bash cuts words at = and :, so join the parts that no space divides.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
      words+=("")
      starts+=("$i")
    fi
    line=${line#"${line%%[![:space:]]*}"}
    ((i < COMP_CWORD)) || word=$line
    words[${#words[@]} - 1]+=$word
    line=${line:${#word}}
  done
  mapfile -t answer < <("${1/#\~\//$HOME/}" complete-words "${words[@]:1}" 2>/dev/null)

  COMPREPLY=()
  case ${answer[0]-} in
    words*)
      for word in "${answer[@]:1}"; do COMPREPLY+=("${word%%$'\t'*}"); done
      ;;
    files*) compopt -o default ;;
    folders*) compopt -o dirnames ;;
    programs*) _cutriage_programs "$2" ;;
    groups*) mapfile -t COMPREPLY < <(compgen -g -- "$2") ;;
    processes*) mapfile -t COMPREPLY < <(cd /proc && compgen -d -X '*[!0-9]*' -- "$2") ;;
    job*)
      i=$((${answer[0]#job$'\t'} + 1))
      if declare -F _command_offset >/dev/null; then # from bash-completion
        _command_offset "${starts[i]}"
      elif ((i + 1 == ${#words[@]})); then
        _cutriage_programs "$2"
      else
        compopt -o default
      fi
      ;;
  esac
}

_cutriage_programs() {
  compopt -o filenames
  mapfile -t COMPREPLY < <(compgen -c -- "$1")
}

complete -F _cutriage cutriage
