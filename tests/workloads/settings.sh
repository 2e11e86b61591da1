#!/bin/bash
# Makes lines of settings, splits them and groups them, with no other process.
declare -A by_section

add() {
    local name=${1%%=*} value=${1#*=}
    by_section[${name%.*}]+=" ${name##*.}:${value//-/_}"
}

for ((i = 0; i < 50000; i++)); do
    printf -v line 'section%d.key%d=some-value-%d' $((i * 7919 % 5003)) "$i" $((i % 97))
    add "$line"
done
total=0
for entries in "${by_section[@]}"; do
    for entry in $entries; do
        total=$((total + ${#entry}))
    done
done
echo "${#by_section[@]} $total"
