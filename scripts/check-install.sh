#!/bin/sh
# Checks both ways of installing on Linux or macOS: a release archive, and `go install` of the last commit from a
# local git URL. Each hoptrail then imports, trains, asks and predicts outside the checkout.
set -eu
cd "$(dirname "$0")/.."
root=$PWD module=$(go list -m)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work" "$root"/dist/hoptrail_check* "$root"/dist/hoptrail-cluster_check*' EXIT

scripts/release.sh check "$(go env GOOS)/$(go env GOARCH)" >/dev/null
mkdir "$work/archive"
for archive in dist/hoptrail*_check_*.tar.gz; do tar -xzf "$archive" -C "$work/archive" --strip-components 1; done

git init -q --bare "$work/origin.git"
git push -q "$work/origin.git" HEAD:refs/tags/v0.0.1
go mod download
cp internal/demo/myths.tsv "$work"
cd "$work"
# The module cache is a new one, fed from the usual one, so that the made-up version is not left behind.
GOPROXY="file://$(go env GOMODCACHE)/cache/download" GOMODCACHE="$work/modules" GOBIN="$work/installed" \
	GOPRIVATE="$module" GONOSUMDB='*' GOFLAGS=-trimpath CGO_ENABLED=0 GIT_ALLOW_PROTOCOL=file \
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/origin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	go install "$module/cmd/...@v0.0.1" 2>install.log || { cat install.log; exit 1; }

for way in archive installed; do
	export HOPTRAIL_KB="$way.kb"
	$way/hoptrail --version
	$way/hoptrail-cluster --version
	$way/hoptrail import myths.tsv >/dev/null 2>&1
	$way/hoptrail train qa --steps 400 >/dev/null
	$way/hoptrail train link --steps 100 >/dev/null
	$way/hoptrail ask "Who is the mother of the father of Hermione?" | grep '^Aerope'
	$way/hoptrail predict --head Hestia --relation mother --top 3 | grep '^Rhea'
done
