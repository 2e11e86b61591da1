# These programs are built twice more: optimized, without frame pointers and with them.
OPTIMIZED := $(addprefix $(BUILD)/tests/programs/,small_leak odd_frames)
programs: $(OPTIMIZED:=-O2) $(OPTIMIZED:=-O2-framed)
$(OPTIMIZED:=-O2): PROGRAM_FLAGS = -O2 -fomit-frame-pointer
$(OPTIMIZED:=-O2-framed): PROGRAM_FLAGS = -O2 -fno-omit-frame-pointer

$(addprefix $(BUILD)/tests/programs/small_leak,-O2 -O2-framed): tests/programs/small_leak.cpp
	@mkdir -p $(@D)
	$(LINK_CXX_PROGRAM)

$(addprefix $(BUILD)/tests/programs/odd_frames,-O2 -O2-framed): tests/programs/odd_frames.c
	@mkdir -p $(@D)
	$(LINK_C_PROGRAM)
