# Makes an interactive bash report to its pane. $1 is the nonce that tells our marks from a program's output.
__me_nonce=$1
__me_machine= __me_container=
[[ -r /etc/machine-id ]] && \builtin read -r __me_machine </etc/machine-id
[[ -e /.dockerenv || -e /run/.containerenv || ${KUBERNETES_SERVICE_HOST-} ]] && __me_container=$HOSTNAME

function __me_report {
    \builtin local status=$? statuses="${PIPESTATUS[*]}" -
    \builtin set +xeu
    \builtin local jobs='\j' user='\u' repo=$PWD
    while [[ $repo == /* && ! -e $repo/.git ]]; do repo=${repo%/*}; done
    {
        \builtin printf '\e]133;L;%s;%s\x1f%s\x1f%s\x1f%s\x1f%s\a' \
            "$__me_nonce" "$HOSTNAME" "${user@P}" "$__me_machine" "$__me_container" "${repo//[[:cntrl:]]/?}"
        \builtin printf '\e]133;V;%s;' "$__me_nonce"
        \builtin export -p
        \builtin alias -p
        \builtin printf '\a\e]133;D;%s;%s;%s;%s;%s\a' \
            "$__me_nonce" "$status" "${statuses//[^0-9]/,}" "${jobs@P}" "${PWD//[[:cntrl:]]/?}"
    } >/dev/tty
    # A shell that was lent for one command must not read a second. It stands still until the pane ends it.
    [[ ${__me_lent-} ]] && ((--__me_lent == 0)) && { \builtin kill -STOP $$; \builtin kill -KILL $$; }
    \builtin return "$status"
} 2>/dev/null

# Runs after the user's own prompt hooks, since those may rebuild PS2.
function __me_mark_continuation {
    \builtin local mark="\[\e]133;P;$__me_nonce;\a\]"
    [[ ${PS2-} == *"$mark" ]] || PS2=${PS2-}$mark
} 2>/dev/null

if [[ ${PROMPT_COMMAND[*]-} != *__me_report* ]]; then
    PROMPT_COMMAND=$'__me_report\n'${PROMPT_COMMAND-}$'\n__me_mark_continuation'
fi
\builtin export -n PROMPT_COMMAND

\builtin set +H
[[ -o vi ]] || \builtin set -o emacs
\builtin bind 'set enable-bracketed-paste on'
# The pane sends this key before a command: half-typed text goes to the kill ring, where ctrl+y finds it.
\builtin bind -m emacs '"\e[7777~": kill-whole-line'
\builtin bind -m vi-insert '"\e[7777~": kill-whole-line'
\builtin bind -m vi-command '"\e[7777~": "S"'
\builtin unset TMOUT __me_start 2>/dev/null
# The agent's commands stay out of the user's history, and a pager would cost it a step for nothing.
HISTFILE=/dev/null
\builtin export PAGER=cat GIT_PAGER=cat
