#!/bin/zsh -f
# Presses Tab in a zsh on a terminal, with imgpipe on PATH and posterize.so in this folder.
#
#   completion.zsh FILE
zmodload zsh/zpty
zpty shell TERM=dumb zsh -fi
zpty -w shell "fpath=(${(q)1:h} \$fpath); autoload compinit; compinit -uD"
# From here on, Enter prints the line and does not run it.
zpty -w shell 'show() { print -r "<<$BUFFER>>"; BUFFER= }; zle -N accept-line show; print ready$?'
zpty -r shell reply '*ready0*'
failed=0

# completes TYPED REST
completes() {
    zpty -w shell "$1"$'\t'
    zpty -r shell reply '*<<*>>*'
    local line=${${reply##*<<}%%>>*}
    [[ ${line% } == $1$2 ]] && return
    print -u2 "'$1' is completed to '$line' and not '$1$2'"
    failed=1
}

completes 'imgpipe hi' st
completes 'imgpipe in out --res' ume
completes 'imgpipe diff a b --tol' erance=
completes 'imgpipe in out --device ref' erence
completes 'imgpipe in out --keep exif,mt' ime,
completes 'imgpipe in out --ops gray,sau' vola
completes 'imgpipe in out --plugin posterize.so --ops blur:5,post' erize
completes 'imgpipe ops sau' vola
exit $failed
