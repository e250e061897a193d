# shellcheck shell=bash
# Completion for ranktrace. Commands, options and their choices come from its own --help.
_ranktrace() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local tool=${COMP_WORDS[0]/#\~\//$HOME/} offered="" at
    for ((at = 2; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == -- ]] || continue
        # What follows is the job's own command line.
        if declare -F _command_offset >/dev/null && [[ ${COMP_WORDS[1]} != replay ]]; then
            _command_offset $((at + 1))
        fi
        return
    done
    # Bash makes three words of --option=value.
    if [[ $word == = ]]; then
        word=""
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if ((COMP_CWORD == 1)) || [[ $before == help ]]; then
        offered="--help --version $("$tool" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
    elif [[ $word == -* ]]; then
        offered="--help $("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE 's/^  (-[a-zA-Z], )?(--[a-z-]+).*/\2/p')"
    elif [[ $before =~ ^--?[a-z-]+$ ]]; then
        offered=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE "s/^  ((-., )?$before|$before, [a-z-]+) ([a-z0-9-]+(\|[a-z0-9-]+)+).*/\3/p" |
            tr '|' ' ')
    elif ((COMP_CWORD == 2)); then
        offered=$("$tool" "$before" --help 2>/dev/null |
            sed -nE 's/^  ranktrace [a-z]+ ([a-z0-9]+(\|[a-z0-9]+)+) .*/\1/p' | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$word")
}
complete -o default -F _ranktrace ranktrace
