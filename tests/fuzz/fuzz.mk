# Needs clang, and SANITIZE with fuzzer-no-link, as scripts/sanitize gives them.
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*_fuzz.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS) $(BUILD)/libheaptally.so $(BUILD)/tests/programs/uses_everything

$(FUZZERS): $(BUILD)/%: %.c $(BUILD)/command/tests/fuzz/fuzz.o $(BUILD)/tests/command.a
	@mkdir -p $(@D)
	$(COMPILE) $(COMMAND_CFLAGS) $(SUITE_FLAGS) -fsanitize=fuzzer -o $@ $< \
	    $(filter %.o,$^) $(filter %.a,$^) $(COMMAND_LIBS)

$(BUILD)/tests/fuzz/debug_frame_fuzz: $(addprefix $(BUILD)/command/interpose/stacks/,inflate.o frame_table.o)
$(BUILD)/tests/fuzz/kernel_fuzz: private COMMAND_LIBS += -Wl,--wrap=sys_call
$(BUILD)/tests/fuzz/name_fuzz: $(BUILD)/command/interpose/dump/demangle.o \
    $(BUILD)/shim/interpose/platform/$(PROCESSOR)/cpu.o $(DEMANGLERS)
$(BUILD)/tests/fuzz/binary_fuzz: $(addprefix $(BUILD)/command/interpose/, \
    dump/names.o dump/symbol_file.o stacks/build_id.o stacks/elf_file.o)

-include $(wildcard $(BUILD)/command/tests/fuzz/*.d $(BUILD)/command/interpose/dump/*.d)
