# It belongs to the shim, so the command's archive lacks it.
$(BUILD)/tests/unit/cpu_test: $(BUILD)/shim/interpose/platform/$(PROCESSOR)/cpu.o
