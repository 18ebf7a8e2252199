#!/usr/bin/env bash
# install.sh VERSION: the tools from the tarball, from the Debian package and from a clone run the main job elsewhere.
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$BUILD/bench/generate" access 20000 | gzip >access.log.gz
expected=$(gzip -dc access.log.gz | awk '$9 >= 500 { n++ } END { print n }')

# check NAME PREFIX
check() {
	local page file
	[ "$(PATH=$2/bin:/usr/bin:/bin && tcompress -dc access.log.gz | splitlines | colscan -w 'status >= 500' -a 'count(*)' |
		tuplecat --no-header)" = "$expected" ]
	for page in "$source"/man/*; do ls "$2/share/man/man${page##*.}/${page##*/}"* >/dev/null; done
	for file in bash-completion/completions/colscan fish/vendor_completions.d/colscan.fish tuplekit/tuplekit_spark.py; do
		[ -s "$2/share/$file" ]
	done
	ls "$2"/share/zsh/*/_tuplekit >/dev/null
	[ "$(for file in "$2"/bin/*; do strip -o stripped "$file" && cat stripped; done | wc -c)" -lt 3000000 ]
	echo "ok - $1"
}

unset MAKEFLAGS
dpkg-deb -x "$BUILD/tuplekit_$1"_*.deb deb
dpkg-deb -f "$BUILD/tuplekit_$1"_*.deb Depends | grep -q libzstd
check 'the Debian package' "$work/deb/usr"

tar -xzf "$BUILD/tuplekit-$1.tar.gz"
stage=(-s -C "tuplekit-$1" BUILD=build DESTDIR="$work/staged here" PREFIX=/opt/tuplekit CC=cc CFLAGS=-O1 "LDFLAGS=-Wl,--build-id=0x7e577e577e577e57")
make -j"$(nproc)" "${stage[@]}" install
check 'the tarball' "$work/staged here/opt/tuplekit"
readelf -n "staged here/opt/tuplekit/bin/colscan" | grep 7e577e57 >/dev/null
make "${stage[@]}" uninstall
[ -z "$(find 'staged here' -type f)" ]

if ! git -C "$source" ls-files --error-unmatch Makefile >/dev/null 2>&1; then
	echo 'ok - a clone # skip: this tree is not a git checkout'
	exit
fi
git clone -q "$source" clone
make -s -j"$(nproc)" -C clone BUILD=build PREFIX="$work/local" install
rm -rf clone
check 'a clone' "$work/local"
