# Needs clang, and SANITIZE with fuzzer-no-link, as scripts/sanitize gives them.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS) $(BUILD)/libheaptally.so $(BUILD)/tests/programs/uses_everything

$(FUZZERS): $(BUILD)/%: %.c $(BUILD)/tests/command.a
	@mkdir -p $(@D)
	$(COMPILE) $(COMMAND_CFLAGS) $(SUITE_FLAGS) -fsanitize=fuzzer -o $@ $< \
	    $(BUILD)/tests/command.a $(COMMAND_LIBS)
