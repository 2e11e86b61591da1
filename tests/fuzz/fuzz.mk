# Needs clang, and SANITIZE with fuzzer-no-link, as scripts/sanitize gives them.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS) $(BUILD)/libheaptally.so $(BUILD)/tests/programs/uses_everything

$(FUZZERS): $(BUILD)/%: %.c $(BUILD)/tests/command.a
	@mkdir -p $(@D)
	$(COMPILE) $(COMMAND_CFLAGS) $(SUITE_FLAGS) -fsanitize=fuzzer -o $@ $< \
	    $(filter %.o,$^) $(BUILD)/tests/command.a $(COMMAND_LIBS)

$(BUILD)/tests/fuzz/debug_frame_fuzz: $(addprefix $(BUILD)/command/interpose/stacks/,inflate.o frame_table.o)
