#!/bin/sh
# Runs a suite on its twin, keeps the reports under the build, and fails on a limit or a regression.
# Usage: bench.sh SUITE BUILD [EARLIER_BUILD]
set -u
suite=$1 build=$2 earlier=${3:-}

status=0
rm -f results/junit.xml
result=$(twinbench run "$suite" --build "$build" --json) || status=$?
folder=$(printf '%s\n' "$result" | sed -n 's/^  "folder": "\(.*\)",$/\1/p')
[ -n "$folder" ] || exit "$status"
cat "$folder/report.txt"
cp "$folder/junit.xml" results/junit.xml
twinbench history >/dev/null

if [ -n "$earlier" ] && [ "$status" = 0 ]; then
    if [ -d "results/$earlier" ]; then
        twinbench diff "$earlier" "$build" || status=$?
    else
        echo "results/ holds no build $earlier, so regressions were not looked for" >&2
    fi
fi
exit "$status"
