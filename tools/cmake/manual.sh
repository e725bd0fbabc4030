#!/bin/sh
# Writes symdex.1, and a page for each command, from the program's command table.
# Usage: manual.sh SYMDEX DIRECTORY
set -eu
symdex=$1 directory=$2
commands=$("$symdex" --describe commands)

rm -f "$directory"/symdex*.1
mkdir -p "$directory"
for command in $commands; do
    "$symdex" --describe manual "$command" >"$directory/symdex-$command.1"
done
"$symdex" --describe manual >"$directory/symdex.1"
