# A pane's zsh starts here. It gives ZDOTDIR back, so that zsh goes on to the user's own files,
# and loads our hooks at the first prompt, when those have run.
__me_start=("$ZDOTDIR/hooks.zsh" "$ME_NONCE")
if [[ -n $ME_ZDOTDIR ]]; then ZDOTDIR=$ME_ZDOTDIR; else unset ZDOTDIR; fi
__me_lent=$ME_LENT __me_carried=$ME_CARRIED
unset ME_NONCE ME_ZDOTDIR ME_LENT ME_CARRIED
if [[ -n $__me_lent ]]; then
    unsetopt rcs
    PS1='(approved) %# '
elif [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then
    source "${ZDOTDIR:-$HOME}/.zshenv"
fi

function __me_first_prompt {
    precmd_functions=(${precmd_functions:#__me_first_prompt})
    builtin eval "$__me_carried"
    unset __me_carried
    builtin source "${__me_start[@]}"
    __me_report
}
precmd_functions+=(__me_first_prompt)
