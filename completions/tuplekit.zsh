#compdef splitlines colscan tuplecat tcompress
# The programs work out the choices; status 1 asks for a file's name.
local output
local -a choices labels
if output=$(command $service --complete "${(Q)words[CURRENT-1]}" "${(Q)PREFIX}" "${(@Q)${(z)BUFFER}}" 2>/dev/null); then
  choices=(${(f)output})
  labels=("${(@)choices/$'\t'/  -- }")
  compadd -l -d labels -- "${(@)choices%%$'\t'*}"
else
  compset -P '--*='
  _files
fi
