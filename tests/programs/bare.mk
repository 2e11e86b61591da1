$(BUILD)/tests/programs/bare_static: PROGRAM_FLAGS = -static
$(BUILD)/tests/programs/bare_32_bit: PROGRAM_FLAGS = -static -nostdlib \
    $(if $(filter aarch64,$(PROCESSOR)),-mabi=ilp32 -mbranch-protection=none,-m32)
