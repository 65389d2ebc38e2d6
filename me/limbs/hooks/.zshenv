# A pane's zsh starts here. It gives ZDOTDIR back, so that zsh goes on to the user's own files,
# and loads our hooks at the first prompt, when those have run.
__me_start=("$ZDOTDIR/hooks.zsh" "$ME_NONCE")
if [[ -n $ME_ZDOTDIR ]]; then ZDOTDIR=$ME_ZDOTDIR; else unset ZDOTDIR; fi
unset ME_NONCE ME_ZDOTDIR
[[ -r ${ZDOTDIR:-$HOME}/.zshenv ]] && source "${ZDOTDIR:-$HOME}/.zshenv"

function __me_first_prompt {
    precmd_functions=(${precmd_functions:#__me_first_prompt})
    builtin source "${__me_start[@]}"
    __me_report
}
precmd_functions+=(__me_first_prompt)
