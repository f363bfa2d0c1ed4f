#!/bin/bash
# Checks what bash's completion offers, with imgpipe on PATH and posterize.so in this folder.
#
#   completion.bash FILE
# shellcheck source=packaging/completion.bash
source "$1"
status=0

# offers LINE WORDS
offers() {
    COMP_LINE=$1 COMP_POINT=${#1} _imgpipe
    [[ ${COMPREPLY[*]} == "$2" ]] && return
    echo "After '$1', completion offers '${COMPREPLY[*]}' and not '$2'" >&2
    status=1
}

offers 'imgpipe d' 'diff devices'
offers 'imgpipe --jobs 2 hi' 'hist'
offers 'imgpipe in d' ''
offers 'imgpipe in out --res' '--resume'
offers 'imgpipe in out --tol' ''
offers 'imgpipe diff a b --tol' '--tolerance'
offers 'imgpipe diff a b --ru' '--rules'
offers 'imgpipe diff a b --res' ''
offers 'imgpipe in out --device ' 'auto cpu cuda reference'
offers 'imgpipe in out --codec ' 'auto opencv'
offers 'imgpipe in out --format=w' 'webp'
offers 'imgpipe in out --chroma ' '420 422 444'
offers 'imgpipe in out --keep exif,x' 'exif,xmp'
offers 'imgpipe in out --ops sau' 'sauvola'
offers 'imgpipe in out --ops gray,thr' 'gray,thresh'
offers 'imgpipe in out --ops=gray,blur:5,ots' '5,otsu'
offers 'imgpipe in out --ops "blur:5,ots' 'blur:5,otsu'
offers 'imgpipe in out --plugin posterize.so --ops gray,post' 'gray,posterize'
offers 'imgpipe ops sau' 'sauvola'
exit $status
