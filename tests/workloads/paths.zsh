# Takes paths apart and counts them by folder and suffix, with no other process.
typeset -A by_folder by_suffix
suffixes=(c h md json)

count() {
    local parts=(${(s:/:)1})
    by_folder[${(j:/:)parts[1,-2]}]+=" ${1:t:r}"
    (( by_suffix[${1:e}]++ ))
}

for i in {1..50000}; do
    count "src/part$((i % 53))/unit$((i * 7919 % 101))/file$i.$suffixes[i % 4 + 1]"
done
names=(${(ou)=by_folder})
print $#by_folder $#by_suffix $#names
