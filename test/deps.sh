#!/bin/sh
# Installs what building and testing need, and any further packages named as arguments.
set -eu

packages="gcc make libc6-dev zlib1g-dev libbz2-dev liblzma-dev libisal-dev libdeflate-dev libzstd-dev
liblz4-dev libsnappy-dev libbrotli-dev libpcre2-dev libxxhash-dev tzdata
bats gzip bzip2 xz-utils zstd lz4 tabix logrotate time bsdutils procps tmux zsh fish $*"

if ! command -v apt-get >/dev/null; then
	echo "This is not Debian or Ubuntu. Install your system's equivalents of these packages:"
	echo "$packages"
	exit 0
fi

missing=
for package in $packages; do
	dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root() {
	if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}
case $missing in *:arm64*) as_root dpkg --add-architecture arm64 ;; esac
as_root apt-get update -qq
# shellcheck disable=SC2086 # one word per package
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
