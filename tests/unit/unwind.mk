UNWINDER_OBJECTS := $(patsubst %.c,$(BUILD)/command/%.o,$(wildcard interpose/unwind/*.c))
$(BUILD)/tests/unit/unwind_test: $(UNWINDER_OBJECTS) $(DECODER)
-include $(UNWINDER_OBJECTS:.o=.d)
