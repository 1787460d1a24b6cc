# zsh -f complete.zsh FOLDER LINE: prints what Tab offers at the end of LINE, given the completion
# functions in FOLDER. Completion works only in the line editor, so a second zsh runs on a terminal.
zmodload zsh/zpty
export COMPLETIONS=$1 TERM=dumb
zpty editor zsh -f -i

zpty -w editor '
fpath=($COMPLETIONS $fpath); autoload -U compinit; compinit -D -u
compadd() {
  local -a matches
  if [[ ${@[1,(i)(-|--)]} != *-(O|A|D)\ * ]]; then
    builtin compadd -O matches "$@"
    print -l -- "" OFFER:${^matches}
  fi
  builtin compadd "$@"
}
finish() { print -l "" FINISHED:; exit }
comppostfuncs=(finish); print READY:$?'
zpty -r editor output '*READY:0*'
zpty -n -w editor "$2"$'\t'

while zpty -r editor output && [[ $output != FINISHED:* ]]; do
  [[ $output == OFFER:* ]] && print -r -- ${${output#OFFER:}%%$'\r'*}
done
zpty -d editor
