#!/usr/bin/env bash
# Builds dist/logpond-VERSION-OS-ARCH.tar.gz and its checksum for this machine's
# platform, and prints the archive's path. Arguments go to go build, as in
# `scripts/release.sh -trimpath`. docs/install.md describes the archive.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
umask 022
cd "$(dirname "$0")/.."

# Every licence or notice in the folder of a linked package, or above it in its module.
library_notices() {
  local module root folder file
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}{{"\t"}}{{.Dir}}{{"\t"}}{{$.Dir}}{{end}}{{end}}' ./cmd/logpond |
    while IFS=$'\t' read -r module root folder; do
      while [[ $folder == "$root"* ]]; do
        printf '%s\t%s\t%s\n' "$module" "$root" "$folder"
        folder=${folder%/*}
      done
    done | sort -u |
    while IFS=$'\t' read -r module root folder; do
      local found=
      for file in "$folder"/{*LICEN[CS]E*,[Ll]icen[cs]e{,.txt,.md},COPYING*,NOTICE*,PATENTS}; do
        if [ -f "$file" ]; then notice "$module ${file#"$root"/}" "$file" && found=yes; fi
      done
      if [[ $folder == "$root" && ! $found ]]; then
        echo "release: $module has no licence file" >&2
        return 1
      fi
    done
}

notice() { printf '\n======== %s\n\n' "$1" && cat "$2"; }

notices() {
  echo "Logpond's binary contains the following software. The source of each Go module is at the path and version given."
  notice "Go $(go env GOVERSION)" "$(go env GOROOT)/LICENSE"
  library_notices
  notice "The web page's libraries" server/web/static/LICENSES.txt
}

# The newest version of each system library that the binary asks for.
requirements() {
  local library
  for library in GLIBC GLIBCXX; do
    objdump -p "$1" | grep -o "${library}_[0-9.]*[0-9]" | sort -V | tail -1
  done
}

put() { install -D -m 644 /dev/stdin "$stage/$1"; }

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
logpond=$stage/bin/logpond doc=share/doc/logpond

go build -buildvcs=true -ldflags=-s "$@" -o "$logpond" ./cmd/logpond
read -r _ version _ < <("$logpond" version)
case $version in
devel) echo "release: the version is unknown; Go takes it from a git clone, and not from a linked worktree" >&2 ;;
*+dirty) echo "release: the checkout has uncommitted changes" >&2 ;;
esac
name=logpond-$version-$(go env GOOS)-$(go env GOARCH)

sed -f packaging/config.sed config.yaml | put etc/logpond/config.yaml
put lib/systemd/system/logpond.service <packaging/logpond.service
"$logpond" completion bash | put share/bash-completion/completions/logpond
"$logpond" completion zsh | put share/zsh/site-functions/_logpond
"$logpond" completion fish | put share/fish/vendor_completions.d/logpond.fish
notices | put $doc/NOTICES.txt
requirements "$logpond" | put $doc/REQUIRES.txt
cp -R README.md CHANGELOG.md docs "$stage/etc/logpond/config.yaml" "$stage/$doc"

mkdir -p dist
tar -C "$stage" --transform "s|^\.|$name|" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX -czf "dist/$name.tar.gz" .
(cd dist && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$PWD/dist/$name.tar.gz"
