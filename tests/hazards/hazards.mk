HAZARDS := $(BUILD)/tests/hazards
BESIDE_EXECUTABLE := -Wl,--enable-new-dtags,-rpath,'$$ORIGIN'

$(HAZARDS)/%: PROGRAM_FLAGS = -O1

$(HAZARDS)/allocate_outside_main: $(HAZARDS)/allocate_outside_main_plugin.so
$(HAZARDS)/allocate_outside_main: private PROGRAM_LIBS = \
    -L$(HAZARDS) -l:allocate_outside_main_plugin.so $(BESIDE_EXECUTABLE)
$(HAZARDS)/dlclose_before_exit: PROGRAM_LIBS = $(BESIDE_EXECUTABLE)
$(HAZARDS)/jemalloc_extended_api: PROGRAM_LIBS = -ljemalloc
$(HAZARDS)/new_handler_and_aligned_new: PROGRAM_FLAGS = -O1 -fsized-deallocation
$(HAZARDS)/wraps_libc_functions: PROGRAM_LIBS = -rdynamic
$(HAZARDS)/signal_stack_and_coroutines: PROGRAM_LIBS = -Wl,-z,now

$(BUILD)/tests/programs/links_tcmalloc: PROGRAM_LIBS = -l:libtcmalloc_minimal.so.4

# Asked of the library, since clang builds against whichever is installed.
LIBSTDCXX_RELEASE ?= $(shell echo _GLIBCXX_RELEASE | $(CXX) -xc++ -include cstddef -E -P - | tail -n 1)
$(BUILD)/tests/system/hazards_test.o tidy/tests/system/hazards_test.c: SUITE_FLAGS += \
    -DLIBSTDCXX_RELEASE=$(LIBSTDCXX_RELEASE)
