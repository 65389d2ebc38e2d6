# A pane's bash starts here: the user's rc first, and then our hooks, so that the rc cannot undo them.
__me_start=("${BASH_SOURCE[0]%/*}/hooks.bash" "$ME_NONCE")
unset ME_NONCE
[[ -r ~/.bashrc ]] && source ~/.bashrc
builtin source "${__me_start[@]}"
