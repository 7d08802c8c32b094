# Completion of cutriage for fish. The program itself says what can follow.

function __cutriage_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    command -q $program; or return
    set -e words[1]
    set -l answer ($program complete-words $words "$current" 2>/dev/null)
    set -q answer[1]; or return
    set -l head (string split \t -- $answer[1])
    if test $head[1] = job
        set -l job $words "$current"
        set job $job[(math $head[2] + 1)..-1]
        set -e job[-1]
        complete -C (string join ' ' -- (string escape -- $job) "$current" | string collect --allow-empty)
        return
    end
    set -l value (string sub -s (math (string length -- "$head[2]") + 1) -- "$current")
    set -l found
    switch $head[1]
        case words
            set found $answer[2..]
        case files
            set found (__fish_complete_path "$value")
        case folders
            set found (__fish_complete_directories "$value")
        case programs
            set found (complete -C "$value")
        case groups
            set found (__fish_complete_groups)
        case processes
            set found (__fish_complete_pids)
    end
    string join \n -- "$head[2]"$found
end

complete -c cutriage -f -a '(__cutriage_complete)'
