# Bound at the start, since lazy binding takes more stack than some stories have, and -O1 keeps
# their own loops short.
$(BUILD)/tests/harm/%: PROGRAM_FLAGS = -O1 -Wl,-z,now

# valgrind's header suits any processor, so a cross compiler may take this system's.
$(BUILD)/tests/harm/costs: PROGRAM_FLAGS = -O1 -Wl,-z,now -idirafter /usr/include
