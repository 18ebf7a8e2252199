# Writes in.csv, full of quotes and line ends, and in `expected` each row's line and fields as escaped TSV.
function field(    size, piece) {
	raw = escaped = ""
	needs_quotes = rand() < 0.2
	for (size = int(rand() * rand() * 40); size > 0; size--) {
		piece = substr("\",\n\tabcdefgh 1", 1 + int(rand() * 14), 1)
		if (piece == "," || piece == "\n" || (piece == "\"" && raw == "")) needs_quotes = 1
		line += piece == "\n"
		raw = raw piece
		escaped = escaped (piece == "\n" ? "\\n" : piece == "\t" ? "\\t" : piece)
	}
	if (needs_quotes) {
		gsub(/"/, "\"\"", raw)
		raw = "\"" raw "\""
	}
}
BEGIN {
	srand(seed)
	ending = seed % 2 ? "\n" : "\r\n"
	printf "a,b,c,d%s", ending >"in.csv"
	for (line = 2; line < 900; line++) {
		printf "%d\t%d", line, line >"expected"
		printf "%d", line >"in.csv"
		for (i = 0; i < 3; i++) {
			field()
			printf ",%s", raw >"in.csv"
			printf "\t%s", escaped >"expected"
		}
		printf "%s", ending >"in.csv"
		print "" >"expected"
	}
}
