# bash completion for symdex. It gets the commands and their options from `symdex --describe`.

# _symdex_offer_words WORDS PREFIX
_symdex_offer_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# _symdex_list_options PROGRAM [COMMAND]: one a line, such as -o=FILE, --output=FILE and --color[=a|b].
_symdex_list_options() {
    "$1" --describe options "${@:2}" 2>/dev/null
}

# _symdex_complete_value PLACEHOLDER PREFIX: completes an option's value. With no match, bash offers files.
_symdex_complete_value() {
    case $1 in
    FILE | BINARY | PATH) ;;
    DIR) compopt +o default -o dirnames 2>/dev/null ;;
    *)
        compopt +o default 2>/dev/null
        [[ $1 != *'|'* ]] || _symdex_offer_words "${1//|/ }" "$2"
        ;;
    esac
}

_symdex() {
    local program=${1/#\~/$HOME} current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local options option joined=
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $previous == help ]]; then
        compopt +o default 2>/dev/null
        _symdex_offer_words "$("$program" --describe commands 2>/dev/null)
            $([[ $current != -* ]] || _symdex_list_options "$program")" "$current"
        return
    fi

    # bash makes a word of the "=" in --option=value.
    if [[ $current == = ]]; then
        current='' joined=yes
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]} joined=yes
    fi
    [[ $previous == -* || $current == -* ]] || return 0
    options=$(_symdex_list_options "$program" "${COMP_WORDS[1]}")
    while read -r option; do
        if [[ $option == "$previous="* || ($joined && $option == "${previous}[="*) ]]; then
            option=${option#*=}
            _symdex_complete_value "${option%]}" "$current"
            return 0
        fi
    done <<<"$options"

    [[ $current == -* ]] || return 0
    _symdex_offer_words "$(sed -n 's/\[.*//; s/=.*/=/; /^--/p' <<<"$options")" "$current"
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _symdex symdex
