#!/usr/bin/env bats
# splitlines on access logs.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "escaped quotes and backslashes are undone, and a dash is null" {
	cat >a.log <<'END'
192.0.2.7 - - [04/Mar/2021:10:00:00 +0000] "GET /a HTTP/1.1" 200 - "-" "Pad 8\" v2\\"
END
	gives 'splitlines a.log | tuplecat -t jsonl' '{"client":"192.0.2.7","ident":null,"user":null,"time":"2021-03-04T10:00:00Z","method":"GET","path":"/a","protocol":"HTTP/1.1","status":200,"bytes":null,"referer":null,"agent":"Pad 8\" v2\\","extra":null}'
}

@test "common and combined lines, odd requests, users and forwarded-for lists" {
	cat >a.log <<'END'
::1 - jo ann [04/Mar/2021:10:00:00 -0130] "GET /a b?q=\x22\xC3\xA9 HTTP/2" 200 5
10.0.0.1, 10.0.0.2 - "" [04/Mar/2021:10:00:00 +0000] "\x16\x03 x" 400 0 "-" "-" 0.004 "up"

h - - [2021-03-04T11:00:00+01:00] "-" 408 - "r" "a "b" c"
END
	gives 'splitlines -c client,user,time,method,path,protocol,agent,extra a.log | tuplecat -t jsonl' \
		'{"client":"::1","user":"jo ann","time":"2021-03-04T11:30:00Z","method":"GET","path":"/a b?q=\"é","protocol":"HTTP/2","agent":null,"extra":null}' \
		'{"client":"10.0.0.1, 10.0.0.2","user":"","time":"2021-03-04T10:00:00Z","method":null,"path":"\u0016\u0003 x","protocol":null,"agent":null,"extra":"0.004 \"up\""}' \
		'{"client":"h","user":null,"time":"2021-03-04T10:00:00Z","method":null,"path":null,"protocol":null,"agent":"a \"b\" c","extra":null}'
}

@test "a leading virtual host becomes a column" {
	access_line 10:00:00 /a 200 5 >plain.log
	{ printf 'example.org:443 ' && access_line 10:00:00 /b 200 5; } >vhost.log
	gives 'splitlines -c vhost,client,path plain.log vhost.log | tuplecat -t csv' vhost,client,path ,192.0.2.7,/a example.org:443,192.0.2.7,/b
}

@test "a lone CR cannot forge a record" {
	printf '%s\r\n' "$(access_line 10:00:00 $'/a\rb' 200 5)" >a.log
	gives 'splitlines -c path,agent a.log | tuplecat --no-header' '/a\rb\tcurl'
}

@test "impossible times, cut lines and noise are bad, whichever columns are asked for" {
	{
		for _ in 1 2 3 4 5 6; do access_line 10:00:00 /a 200 5; done
		access_line 10:61:00 /a 200 5
		access_line 10:00:00 /a 200 5 | sed s/04.Mar/30\\/Feb/
		access_line 10:00:00 /a 200 5x
		access_line 10:00:00 /a 200 5 | sed 's/l"$//'
		echo noise
	} >a.log
	for columns in client '*'; do
		fails 3 '5 bad records' "splitlines -c '$columns' a.log | colscan -a 'count(*)' | tuplecat --no-header"
		printed 6
	done
}

@test "the lines after a hole of NULs are read" {
	for size in 7 4096 3000000; do
		{ head -c $size /dev/zero && access_line 10:00:00 /a 200 5; } >a.log
		gives 'splitlines -c client,_offset a.log | tuplecat --no-header' "192.0.2.7\\t$size"
	done
}
