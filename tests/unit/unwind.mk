UNWINDER_OBJECTS := $(patsubst %.c,$(BUILD)/command/%.o,$(wildcard interpose/stacks/*.c) \
    interpose/platform/unwind_rule.c interpose/platform/libunwind_host.c)
$(BUILD)/tests/unit/unwind_test: $(UNWINDER_OBJECTS) $(DECODER)
-include $(UNWINDER_OBJECTS:.o=.d)
$(BUILD)/tests/unit/known_callers_test: $(BUILD)/command/interpose/stacks/known_callers.o
