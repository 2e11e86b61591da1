# One source, three libraries that differ only in a name and in the size of a frame.
STACKS_PLUGINS := $(patsubst %,$(BUILD)/tests/programs/stacks%_plugin.so,_twin _equal)
programs: $(STACKS_PLUGINS)
$(STACKS_PLUGINS): tests/programs/stacks_plugin.c
	@mkdir -p $(@D)
	$(LINK_C_PROGRAM) -shared -fPIC

$(BUILD)/tests/programs/stacks_plugin.so: PROGRAM_FLAGS = -fomit-frame-pointer
$(BUILD)/tests/programs/stacks_twin_plugin.so: PROGRAM_FLAGS = -fomit-frame-pointer -DTWIN
$(BUILD)/tests/programs/stacks_equal_plugin.so: PROGRAM_FLAGS = -fomit-frame-pointer -DEQUAL
