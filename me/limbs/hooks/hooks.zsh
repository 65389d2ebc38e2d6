# Makes an interactive zsh report to its pane. $1 is the nonce that tells our marks from a program's output.
typeset -g __me_nonce=$1
__me_machine= __me_container=
[[ -r /etc/machine-id ]] && \builtin read -r __me_machine </etc/machine-id
[[ -e /.dockerenv || -e /run/.containerenv || -n ${KUBERNETES_SERVICE_HOST-} ]] && __me_container=$HOST

function __me_report {
    \builtin local result=$? results=${(j:,:)pipestatus}
    \builtin emulate -L zsh -o no_xtrace
    \builtin local name repo=$PWD
    while [[ $repo == /* && ! -e $repo/.git ]]; do repo=${repo%/*}; done
    {
        \builtin printf '\e]133;L;%s;%s\x1f%s\x1f%s\x1f%s\x1f%s\a' \
            $__me_nonce "$HOST" "$USERNAME" "$__me_machine" "$__me_container" "${repo//[[:cntrl:]]/?}"
        \builtin printf '\e]133;V;%s;' $__me_nonce
        for name in ${(k)parameters[(R)scalar*export*]}; \builtin print -r -- "export $name=${(qqqq)${(P)name}}"
        \builtin printf 'alias %s=%s\n' ${(@kvqqqq)aliases}
        \builtin printf '\a\e]133;D;%s;%s;%s;%s;%s\a' $__me_nonce $result "$results" ${#jobstates} "${PWD//[[:cntrl:]]/?}"
    } >/dev/tty
    # A shell that was lent for one command must not read a second. It stands still until the pane ends it.
    [[ -n $__me_lent ]] && ((--__me_lent == 0)) && { \builtin kill -STOP $$; \builtin kill -KILL $$; }
    \builtin local mark=$'%{\e]133;P;'$__me_nonce$';\a%}'
    [[ $PS2 == *"$mark" ]] || PS2=$PS2$mark
} 2>/dev/null
precmd_functions=(__me_report ${precmd_functions:#__me_report})

# zsh pads an unfinished line before any hook runs. This mark keeps the padding out of the command's output.
PROMPT_EOL_MARK=$'%{\e]133;E;'$__me_nonce$';\a%}'

\builtin setopt interactive_comments no_bang_hist no_correct no_correct_all
zle_bracketed_paste=($'\e[?2004h' $'\e[?2004l')
\builtin zle -A .bracketed-paste bracketed-paste
# The pane sends this key before a command: half-typed text is set aside until the next prompt.
function __me_set_aside {
    [[ -n $BUFFER ]] && \builtin zle .push-line
    [[ $KEYMAP == vicmd ]] && \builtin zle .vi-insert
    \builtin return 0
}
\builtin zle -N __me_set_aside
for __me_keymap in emacs viins vicmd; \builtin bindkey -M $__me_keymap '\e[7777~' __me_set_aside
# The agent's commands stay out of the user's history, and a pager would cost it a step for nothing.
\builtin unset HISTFILE TMOUT __me_start __me_keymap
\builtin export PAGER=cat GIT_PAGER=cat
