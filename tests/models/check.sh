#!/bin/sh
# check.sh MODEL: verifies a Spin model, and then sees that each bug planted in it is found.
# A planted bug is a macro that the model tests with #ifdef or #ifndef.
set -eu

model=$(realpath "$1")
if ! command -v spin > /dev/null; then
  echo "SKIPPED [1] spin is not installed"
  exit 77
fi

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# search OPTIMISATION [-DBUG]: leaves the verifier's report in the file `report`.
search() {
  optimisation=$1
  shift
  spin "$@" -a "$model"
  gcc -w "$optimisation" -DSAFETY -DNOFAIR -DMEMLIM=1024 -o pan pan.c
  ./pan -n -w22 > report || true
}

refuse() {
  cat report
  echo "$1"
  exit 1
}

search -O1
grep -q 'errors: 0$' report || refuse "the model does not verify"
if grep -qE 'too small|not completed|reached -DMEMLIM' report; then
  refuse "the search was cut short"
fi
echo "verified: $(awk '/states, stored/ { print $1 }' report) states"

bugs=$(awk '/^#ifn?def / { print $2 }' "$model" | sort -u)
[ -n "$bugs" ] || refuse "the model has no planted bug"
for bug in $bugs; do
  search -O0 "-D$bug"
  grep -q '^pan:1: assertion violated' report || refuse "$bug was not found"
  echo "found $bug: $(sed -n 's/^pan:1: //p' report)"
done
