#compdef imgpipe
# Completion for imgpipe. It asks the command, so it knows the ops of each --plugin too.

local imgpipe=${~words[1]} verb=run line state context state_descr
local -a verbs specs plugins ops match mbegin mend
local -A opt_args
verbs=($($imgpipe --help | sed -nE '/^Usage:/,/^$/s/^  imgpipe \[?([a-z]+).*/\1/p'))

if ((CURRENT > 2 && $verbs[(Ie)$words[2]])); then
    verb=$words[2]
    shift words
    ((CURRENT--))
else
    specs=('1: :->first')
fi

for line in ${(f)"$($imgpipe $verb --help)"}; do
    [[ $line =~ '^  (--[a-z-]+) ([A-Z][^ ]*)? +(.*)' ]] || continue
    local flag=$match[1] value=$match[2] about=$match[3] action=' '
    case $value in
    FILE) action=_files ;;
    DIR) action='_files -/' ;;
    CHAIN) action='->ops' ;;
    NAME | NAME,...)
        local names=($(sed -E 's/;.*//; s/,? or |, /\n/g' <<<$about | sed 's/ .*//; /[A-Z]/d'))
        [[ $value == NAME ]] && action="($names)" || action="_values -s , name $names"
        ;;
    esac
    specs+=("*$flag${value:+=}[$about]${value:+:${value//:/\\:}:$action}")
done
[[ $verb == ops ]] && specs+=('1: :->ops') || specs+=('*:file:_files')

_arguments -S $specs && return
case $state in
first) _alternative "verbs:verb:($verbs)" 'files:file:_files' ;;
ops)
    plugins=(${(s.:.)opt_args[--plugin]})
    ops=(${(f)"$($imgpipe ops --plugin=$^plugins 2>/dev/null | sed -E 's/(:[^ ]*)? +/:/')"})
    compset -P '*,'
    _describe op ops -S ''
    ;;
esac
