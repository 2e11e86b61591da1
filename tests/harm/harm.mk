# Bound at the start, since lazy binding takes more stack than some stories have, and -O1 keeps
# their own loops short.
$(BUILD)/tests/harm/%: PROGRAM_FLAGS = -O1 -Wl,-z,now
