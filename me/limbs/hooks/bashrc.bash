# A pane's bash starts here: the user's rc first, and then our hooks, so that the rc cannot undo them.
__me_start=("${BASH_SOURCE[0]%/*}/hooks.bash" "$ME_NONCE")
__me_lent=${ME_LENT-}
unset ME_NONCE ME_LENT
if [[ $__me_lent ]]; then PS1='(approved) \$ '; elif [[ -r ~/.bashrc ]]; then source ~/.bashrc; fi
builtin eval "${ME_CARRIED-}"
unset ME_CARRIED
builtin source "${__me_start[@]}"
