UNWINDER_OBJECTS := $(patsubst %.c,$(BUILD)/command/%.o,$(wildcard interpose/stacks/*.c) interpose/loader/objects.c \
    $(addprefix interpose/platform/,$(PROCESSOR)/unwind_rule.c plain_row.c unwind_table.c libunwind_host.c))
$(BUILD)/tests/unit/unwind_test: $(UNWINDER_OBJECTS) $(LIBUNWIND_COPY).o
$(BUILD)/tests/unit/unwind_test: private COMMAND_LIBS += -T $(LIBUNWIND_COPY).ld
-include $(UNWINDER_OBJECTS:.o=.d)
$(BUILD)/tests/unit/inflate_test: $(BUILD)/command/interpose/stacks/inflate.o
$(BUILD)/tests/unit/known_callers_test: $(BUILD)/command/interpose/stacks/known_callers.o
