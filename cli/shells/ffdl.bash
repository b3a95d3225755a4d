# shellcheck shell=bash
# Completion of ffdl for bash, from version 3.2. The program itself says what may come next.
_ffdl() {
    local words=() word kind offer

    # bash cuts --flag=value into three words, and completes only the last.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ $word != = ]] || words+=("")

    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r offer _; do
            COMPREPLY+=("$offer")
        done
    } < <("${1/#\~/$HOME}" _complete -- "${words[@]}" 2>/dev/null)

    # With no offers bash falls back on files; version 3 cannot be told not to.
    [[ $kind == files ]] || compopt +o default 2>/dev/null
    return 0
}

complete -o default -F _ffdl ffdl ffdl-linux ffdl-osx
