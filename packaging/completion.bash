# Completion for imgpipe. It asks the command, so it knows the ops of each --plugin too.
# shellcheck shell=bash

# The words that a line of --help lists, as in "auto (the default), cpu or cuda:N; and so on".
_imgpipe_choices() {
    sed -E 's/^ *[^ ]+ +[^ ]+ +//; s/;.*//; s/,? or |, /\n/g' | sed 's/ .*//; /[A-Z]/d'
}

# The line of $help for a flag, if it takes a value.
_imgpipe_about() {
    [[ $1 =~ ^--[a-z-]+$ ]] && grep -E -- "^  $1 [A-Z]" <<<"$help"
}

_imgpipe() {
    # Bash's own words are also cut at each : and =, which chains are full of.
    local line=${COMP_LINE:0:COMP_POINT} words
    read -ra words <<<"${line//[\"\']/}"
    [[ $line != *[[:space:]] ]] || words+=('')
    local imgpipe=${words[0]/#\~\//$HOME/} word=${words[-1]} flag=${words[-2]}
    [[ $word != --*=* ]] || flag=${word%%=*} word=${word#*=}

    local help verbs
    help=$("$imgpipe" --help 2>/dev/null) || return
    verbs=$(sed -nE '/^Usage:/,/^$/s/^  imgpipe \[?([a-z]+).*/\1/p' <<<"$help")

    local i verb='' plugins=()
    for ((i = 1; i < ${#words[@]} - 1; i++)); do
        case ${words[i]} in
        --plugin=*) plugins+=("${words[i]}") ;;
        --plugin) plugins+=(--plugin "${words[++i]/#\~\//$HOME/}") ;;
        --*) ;;
        *)
            # The first word that is no flag's value is the verb, or else the input of a run.
            [[ $verb || $(_imgpipe_about "${words[i - 1]}") ]] && continue
            verb=$(grep -xF -- "${words[i]}" <<<"$verbs") || verb=run
            ;;
        esac
    done
    help=$("$imgpipe" "${verb:-run}" --help)

    local about offers='' head=''
    about=$(_imgpipe_about "$flag")
    if [[ $about == *' FILE '* ]]; then
        compopt -o default 2>/dev/null
    elif [[ $about == *' DIR '* ]]; then
        compopt -o dirnames 2>/dev/null
    elif [[ $about == *' NAME '* ]]; then
        offers=$(_imgpipe_choices <<<"$about")
    elif [[ $about == *' NAME,... '* ]]; then
        offers=$(_imgpipe_choices <<<"$about")
        head=${word%"${word##*,}"} word=${word##*,}
    elif [[ $about == *' CHAIN '* || (! $about && $verb == ops && $word != -*) ]]; then
        offers=$("$imgpipe" ops "${plugins[@]}" 2>/dev/null | sed 's/[: ].*//')
        # What stands before the op, back to where bash's word begins, is replaced with it.
        head=${word%"${word##*,}"} word=${word##*,}
        [[ $line == *[\"\']"$head$word" ]] || head=${head##*[:=]}
        [[ ! $about ]] || compopt -o nospace 2>/dev/null
    elif [[ ! $about && $word == -* ]]; then
        offers=$(grep -oE '^  --[a-z-]+' <<<"$help")
    elif [[ ! $about ]]; then
        [[ $verb ]] || offers=$verbs
        compopt -o default 2>/dev/null
    fi
    mapfile -t COMPREPLY < <(compgen -P "$head" -W "$offers" -- "$word")

    # Bash falls back on file names only if nothing is offered, but IN may begin like a verb.
    if [[ $offers == "$verbs" && ${#COMPREPLY[@]} != 0 ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -F _imgpipe imgpipe
