#compdef cutriage
# Completion of cutriage for zsh. The program itself says what can follow.

_cutriage() {
  local -a answer choices expl
  answer=("${(@f)$(${~words[1]} complete-words "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  local kind=${answer[1]%%$'\t'*} detail=${answer[1]#*$'\t'}
  [[ $kind == job || -z $detail ]] || compset -p $#detail
  case $kind in
    words)
      choices=("${(@)${(@)answer[2,-1]//:/\\:}/$'\t'/:}")
      _describe cutriage choices
      ;;
    files) _files ;;
    folders) _files -/ ;;
    programs) _command_names -e ;;
    groups) _groups ;;
    processes) _pids ;;
    job)
      shift $((detail + 1)) words
      ((CURRENT -= detail + 1))
      _normal
      ;;
    *) return 1 ;;
  esac
}

# zsh either loads this file from fpath as the function's body, or sources it.
if [[ $funcstack[1] == _cutriage ]]; then
  _cutriage "$@"
else
  compdef _cutriage cutriage
fi
