# Everything here is found by name. tests/*/NAME_test.c is a suite; the other sources in
# PROGRAM_FOLDERS are programs for suites to run, or shared objects when they end in _plugin.
PROGRAM_FOLDERS := tests/programs tests/hazards tests/harm

SUITES := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/*_test.c))
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
SUITE_FLAGS := -DBUILD_FOLDER='"$(abspath $(BUILD))"' -DSOURCE_FOLDER='"$(CURDIR)"'

PROGRAM_NAMES := $(filter-out %_test,$(basename \
    $(wildcard $(PROGRAM_FOLDERS:=/*.c) $(PROGRAM_FOLDERS:=/*.cpp))))
PROGRAMS := $(patsubst %_plugin,%_plugin.so,$(PROGRAM_NAMES:%=$(BUILD)/%))

# Programs take no CFLAGS: their calls and frames are the known answers, and a sanitizer would
# replace their allocator. Give one its own PROGRAM_FLAGS or PROGRAM_LIBS in another .mk file.
PROGRAM_BASICS = -I. -Iinterpose -O0 -g -fno-builtin -pthread -MMD -MP -MF $@.d \
    $(if $(OLD_GLIBC),-include tests/support/old_glibc.h)
OLD_GLIBC_LIBS = $(if $(OLD_GLIBC),-Xlinker --as-needed -ldl -lrt $(PROGRAM_SYSTEM))
CXX_LANGUAGE := -std=c++17
PROGRAM_WARNINGS := $(filter-out -Wpedantic %-prototypes,$(WARNINGS))
LINK_C_PROGRAM = $(CC) $(LANGUAGE) $(PROGRAM_WARNINGS) $(PROGRAM_BASICS) $(PROGRAM_FLAGS) \
    -o $@ $< $(PROGRAM_LIBS) $(OLD_GLIBC_LIBS)
LINK_CXX_PROGRAM = $(CXX) $(CXX_LANGUAGE) $(PROGRAM_WARNINGS) $(PROGRAM_BASICS) $(PROGRAM_FLAGS) \
    -o $@ $< $(PROGRAM_LIBS) $(OLD_GLIBC_LIBS)

.PHONY: suites programs
suites: $(SUITES)
programs: $(PROGRAMS)

$(BUILD)/tests/command.a: $(filter-out %/report/cli/main.o,$(COMMAND_OBJECTS))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(SUITES:=.o) $(SUPPORT_OBJECTS): $(BUILD)/%.o: %.c Makefile | requirements
	@mkdir -p $(@D)
	$(COMPILE) $(COMMAND_CFLAGS) $(SUITE_FLAGS) -c -o $@ $<

$(SUITES): %: %.o $(SUPPORT_OBJECTS) $(BUILD)/tests/command.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(SUITE_LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(COMMAND_LIBS) \
	    $(shell $(PKG_CONFIG) --libs check jansson) $(SUITE_LIBS)

$(BUILD)/tests/%_plugin.so: tests/%_plugin.c
	@mkdir -p $(@D)
	$(LINK_C_PROGRAM) -shared -fPIC

$(BUILD)/tests/%_plugin.so: tests/%_plugin.cpp
	@mkdir -p $(@D)
	$(LINK_CXX_PROGRAM) -shared -fPIC

$(BUILD)/tests/%: tests/%.c
	@mkdir -p $(@D)
	$(LINK_C_PROGRAM)

$(BUILD)/tests/%: tests/%.cpp
	@mkdir -p $(@D)
	$(LINK_CXX_PROGRAM)

-include $(wildcard $(BUILD)/tests/*/*.d)
