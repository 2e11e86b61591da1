$(BUILD)/tests/programs/google_tests: PROGRAM_LIBS = -lgtest_main -lgtest

programs: $(BUILD)/tests/programs/phased-O2
$(BUILD)/tests/programs/phased-O2: PROGRAM_FLAGS = -O2
$(BUILD)/tests/programs/phased-O2: tests/programs/phased.c
	@mkdir -p $(@D)
	$(LINK_C_PROGRAM)
