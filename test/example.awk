# Prints the `number`th example (from 1) of a man page or of the README, or of the page's `section` if that is set.
# With number=0 it prints how many there are.
function show(text) {
	if (count == number) { gsub(/\\e/, "\001", text); gsub(/\001/, "\\", text); print text }
}
/^\.S[hs] / { in_section = section ? index($0, section) : $0 ~ /^\.Ss/ ? in_section : $0 ~ /EXAMPLES|COOKBOOK/ }
/^\.Ed|^```$/ { inside = 0 }
inside { show($0) }
(/^\.Bd -literal/ && in_section) || /^```sh/ { inside = 1; count++ }
/^\.Dl / && in_section { count++; show(substr($0, 5)) }
END { if (!number) print count + 0 }
