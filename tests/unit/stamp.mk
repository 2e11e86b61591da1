# The stamp is pure arithmetic, but belongs to the shim, so the command's archive lacks it.
$(BUILD)/tests/unit/stamp_test: $(BUILD)/command/interpose/heap/stamp.o
