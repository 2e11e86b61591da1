# `make tidy/FILE.c` runs clang-tidy on one file. A part whose sources need more can add flags
# (`tidy/part/%: TIDY_FLAGS += ...`) or list headers that make writes in GENERATED_HEADERS.
# The analyser's usual limit of paths in a function takes four times as long, which CI cannot spare.
ANALYSER_LIMIT := -Xclang -analyzer-config -Xclang max-nodes=40000

tidy/interpose/platform/aarch64/% tidy/report/attach/aarch64/%: TIDY_FLAGS += --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include
tidy/interpose/platform/x86_64/% tidy/report/attach/x86_64/%: TIDY_FLAGS += --target=x86_64-linux-gnu

.SECONDEXPANSION:
tidy/%: % $$(GENERATED_HEADERS)
	clang-tidy --quiet $< -- $(LANGUAGE) -Iinterpose $(COMMAND_CFLAGS) $(SUITE_FLAGS) \
	    -fno-caret-diagnostics $(ANALYSER_LIMIT) $(TIDY_FLAGS)
