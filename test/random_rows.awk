# Prints a random schema for --schema, and then `rows` lines of JSON that fit it, from `seed`. With flat=1, no type is
# nested. Text is never empty, since text formats read that as null.
function pick(count) { return int(rand() * count) }
function digits(count, text) {
	for (text = 1 + pick(9); length(text) < count; ) text = text pick(10)
	return text
}
function signed(text) { return (pick(2) ? "-" : "") text }
function date() { return sprintf("%04d-%02d-%02d", 1 + pick(9999), 1 + pick(12), 1 + pick(28)) }
function clock() { return sprintf("%02d:%02d:%02d.%06d", pick(24), pick(60), pick(60), pick(1000000)) }
function string(text) {
	do text = text pieces[1 + pick(piece_count)]; while (pick(4))
	return "\"a" text "z\""
}

# Gives a type's number, and sets its name and parts.
function make_type(depth, type, kind) {
	type = ++types
	kind = kinds[type] = 1 + pick(scalar_count + (depth < 3 && !flat ? 3 : 0))
	if (kind > scalar_count) first[type] = make_type(depth + 1)
	if (kind == scalar_count + 3) second[type] = make_type(depth + 1)
	names[type] = kind <= scalar_count ? scalars[kind] : kind == scalar_count + 1 ? "list<" names[first[type]] ">" : \
		kind == scalar_count + 2 ? "map<string," names[first[type]] ">" : \
		"struct<a:" names[first[type]] ",b:" names[second[type]] ">"
	return type
}

function value(type, name, text, left) {
	name = names[type]
	if (!pick(6)) return "null"
	if (name == "boolean") return pick(2) ? "true" : "false"
	if (name == "int") return signed(digits(1 + pick(9)))
	if (name == "long") return pick(20) ? signed(digits(1 + pick(18))) : "-9223372036854775808"
	if (name == "float") return signed(digits(1 + pick(7))) "e" (pick(50) - 30)
	if (name == "double") return pick(20) ? signed(digits(1 + pick(17))) "e" (pick(580) - 300) : "\"-Infinity\""
	if (name == "biginteger") return signed(digits(1 + pick(37)))
	if (name ~ /^decimal/) return signed(digits(1 + pick(name ~ /38/ ? 35 : 6))) "." digits(3)
	if (name == "date") return "\"" date() "\""
	if (name == "time") return "\"" clock() "\""
	if (name == "timestamp") return "\"" date() "T" clock() "Z\""
	if (name == "string") return string()
	if (name ~ /^struct/) return "{\"a\":" value(first[type]) ",\"b\":" value(second[type]) "}"
	for (left = pick(4); left > 0; left--)
		text = text (name ~ /^map/ ? "\"k" left "\":" : "") value(first[type]) (left > 1 ? "," : "")
	return name ~ /^map/ ? "{" text "}" : "[" text "]"
}

BEGIN {
	srand(seed)
	scalar_count = split("boolean int long float double biginteger decimal(9,3) decimal(38,3) date time timestamp string",
		scalars, " ")
	piece_count = split(plain ? "x|y| |é|漢|0" : "x|,|\\\"|\\n|\\r|\\t|\\\\| |é|漢|0|=|null|(|#", pieces, "|")
	for (column = 1; column <= 8; column++) {
		columns[column] = make_type(0)
		printf "%s", (column > 1 ? "," : "id:long,") "c" column ":" names[columns[column]]
	}
	for (row = 1; row <= rows; row++) {
		printf "\n{\"id\":%d", row
		for (column = 1; column <= 8; column++) printf ",\"c%d\":%s", column, value(columns[column])
		printf "}"
	}
	print ""
}
