# One source, two libraries that differ only in a name and in the size of a frame.
programs: $(BUILD)/tests/programs/stacks_twin_plugin.so
$(BUILD)/tests/programs/stacks_twin_plugin.so: tests/programs/stacks_plugin.c
	@mkdir -p $(@D)
	$(LINK_C_PROGRAM) -shared -fPIC

$(BUILD)/tests/programs/stacks_plugin.so: PROGRAM_FLAGS = -fomit-frame-pointer
$(BUILD)/tests/programs/stacks_twin_plugin.so: PROGRAM_FLAGS = -fomit-frame-pointer -DTWIN
