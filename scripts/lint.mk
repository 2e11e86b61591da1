# `make tidy/FILE.c` runs clang-tidy on one file. A part whose sources need more can add flags
# (`tidy/part/%: TIDY_FLAGS += ...`) or list headers that make writes in GENERATED_HEADERS.
.SECONDEXPANSION:
tidy/%: % $$(GENERATED_HEADERS)
	clang-tidy --quiet $< -- $(LANGUAGE) -Iinterpose $(COMMAND_CFLAGS) $(SUITE_FLAGS) \
	    -fno-caret-diagnostics $(TIDY_FLAGS)
