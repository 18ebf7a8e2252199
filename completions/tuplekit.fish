# Completions for fish. The programs work out the choices; status 1 asks for a file's name.
function __tuplekit_complete --argument-names tool
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor | string unescape)
    command $tool --complete $before[-1] "$current" (commandline --current-job --tokenize) 2>/dev/null
    or __fish_complete_path "$current"
end

for tool in splitlines colscan tuplecat tcompress
    complete --command $tool --erase
    complete --command $tool --no-files --arguments "(__tuplekit_complete $tool)"
end
