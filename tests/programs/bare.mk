$(BUILD)/tests/programs/bare_static: PROGRAM_FLAGS = -static
$(BUILD)/tests/programs/bare_32_bit: PROGRAM_FLAGS = -m32 -static -nostdlib
