#compdef ffdl ffdl-linux ffdl-osx
# Completion of ffdl for zsh. The program itself says what may come next.
_ffdl() {
    local -a lines offers
    local line
    lines=("${(@f)$(${~words[1]} _complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
    if [[ $lines[1] == files ]]; then
        compset -P '--*='
        _files
        return
    fi
    for line in "${(@)lines[2,-1]}"; do
        offers+=("${${line%$'\t'}/$'\t'/:}")
    done
    _describe ffdl offers
}

# From $fpath this file is the function's body; when it is sourced, it registers the function.
if [[ $funcstack[1] == _ffdl ]]; then
    _ffdl "$@"
else
    compdef _ffdl ffdl ffdl-linux ffdl-osx
fi
