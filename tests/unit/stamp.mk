# The stamps belong to the shim, so the command's archive lacks them.
STAMP_OBJECTS := $(patsubst %,$(BUILD)/command/interpose/heap/%.o,stamp_table stamp_pool blocks)
$(BUILD)/tests/unit/stamp_test: $(STAMP_OBJECTS)
-include $(STAMP_OBJECTS:.o=.d)
