# shellcheck shell=bash
# Completion for tvm. Subcommands and options come from --help, so they cannot fall behind.
_tvm() {
    local word=${COMP_WORDS[COMP_CWORD]} option='' words='' subcommands help=(--help)
    subcommands=$("$1" --help | sed -n 's/^  *tvm \([a-z][a-z]*\) .*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$subcommands"; then
        help=("${COMP_WORDS[1]}" --help)
    fi
    # Bash makes a word of the "=" in an option.
    if [[ $word == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 1]} word=
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $option:$word in
    --profile:*) words='random dynamic static none' ;;
    --predictor:*) words='model heuristics branches' ;;
    --max-tier:*) words='0 1 2' ;;
    :-*) words=$("$1" "${help[@]}" 2>&1 | grep -oE -- '--[a-z][a-z-]*=?' | sort -u) ;;
    :?*) ((COMP_CWORD > 1)) || compgen -f -- "$word" >/dev/null || words=$subcommands ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null || true; fi
    return 0
}
complete -o default -F _tvm tvm
