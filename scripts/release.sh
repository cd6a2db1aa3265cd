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
mkdir -p dist "$work/common/completions"
dist=$PWD/dist

build() { go build -trimpath -ldflags "-s -w -X github.com/hoptrail/hoptrail/internal/cli.version=$version" -o "$1" ./cmd/hoptrail; }

# The binary holds other people's code, whose licences must travel with it.
notices() {
	printf 'Go %s\ndagre web/page/lib\n' "$(go env GOROOT)" >"$work/modules"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/hoptrail >>"$work/modules"
	sort -u "$work/modules" | while read -r module dir; do
		printf '\n==== %s ====\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name '*.LEGAL.txt' \) -exec cat {} +
	done
}

build "$work/hoptrail"
for shell in bash zsh fish powershell; do
	"$work/hoptrail" completion $shell >"$work/common/completions/hoptrail.$(echo $shell | sed s/powershell/ps1/)"
done
git ls-files 'README*' 'LICENSE*' docs | tar -cf - -T - | tar -xf - -C "$work/common"

for target; do
	export GOOS="${target%/*}" GOARCH="${target#*/}"
	name=hoptrail_${version}_${GOOS}_$GOARCH
	cp -R "$work/common" "$work/$name"
	build "$work/$name/hoptrail$(go env GOEXE)"
	notices >"$work/$name/THIRD-PARTY-LICENSES.txt"
	if [ "$GOOS" = windows ]; then
		(cd "$work" && zip -qr - "$name") >"$dist/$name.zip"
	else
		tar -czf "$dist/$name.tar.gz" -C "$work" "$name"
	fi
done
cd "$dist"
shasum -a 256 "hoptrail_${version}_"* | tee "hoptrail_$version.sha256"
