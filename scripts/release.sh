#!/bin/sh
# Builds release archives and their checksums into dist/.
# Usage: scripts/release.sh VERSION [OS/ARCH...]
set -eu
version=${1:?usage: scripts/release.sh VERSION [OS/ARCH...]}
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p dist
dist=$PWD/dist

build() { go build -trimpath -ldflags "-s -w -X github.com/hoptrail/hoptrail/internal/cli.version=$version" -o "$1" "./cmd/$program"; }

# The binary holds other people's code, whose licences must travel with it.
notices() {
	echo "Go $(go env GOROOT)" >"$work/modules"
	[ "$program" != hoptrail ] || echo 'dagre web/page/lib' >>"$work/modules"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' "./cmd/$program" >>"$work/modules"
	sort -u "$work/modules" | while read -r module dir; do
		printf '\n==== %s ====\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name '*.LEGAL.txt' \) -exec cat {} +
	done
}

# archive packs one program for the target in GOOS and GOARCH.
archive() {
	name=${program}_${version}_${GOOS}_$GOARCH
	cp -R "$work/$program" "$work/$name"
	build "$work/$name/$program$(go env GOEXE)"
	notices >"$work/$name/THIRD-PARTY-LICENSES.txt"
	if [ "$GOOS" = windows ]; then
		(cd "$work" && zip -qr - "$name") >"$dist/$name.zip"
	else
		tar -czf "$dist/$name.tar.gz" -C "$work" "$name"
	fi
}

for program in hoptrail hoptrail-cluster; do
	mkdir -p "$work/$program/completions"
	build "$work/native"
	for shell in bash zsh fish powershell; do
		"$work/native" completion $shell >"$work/$program/completions/$program.$(echo $shell | sed s/powershell/ps1/)"
	done
	git ls-files 'README*' 'LICENSE*' docs | tar -cf - -T - | tar -xf - -C "$work/$program"
	for target; do
		(export GOOS="${target%/*}" GOARCH="${target#*/}"; archive)
	done
done
cd "$dist"
shasum -a 256 "hoptrail_${version}_"* "hoptrail-cluster_${version}_"* | tee "hoptrail_$version.sha256"
