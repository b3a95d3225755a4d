# Completion of ffdl for fish. The program itself says what may come next.
function __ffdl_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines ($words[1] _complete -- $words[2..] "$current" 2>/dev/null)
    if test "$lines[1]" = files
        __fish_complete_path "$current"
    else
        string join \n -- $lines[2..]
    end
end

for program in ffdl ffdl-linux ffdl-osx
    complete -c $program -f -a '(__ffdl_complete)'
end
