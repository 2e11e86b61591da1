BENCH_PROGRAMS := $(BUILD)/tests/workloads/churn \
    $(patsubst %_plugin,%_plugin.so,$(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c)))

.PHONY: bench-programs
bench-programs: $(BENCH_PROGRAMS)
$(BENCH_PROGRAMS): PROGRAM_FLAGS = -O2

# A jemalloc whose other functions, such as memalign, keep their names and serve the program directly.
WRAPPED_JEMALLOC := $(BUILD)/tests/bench/libjemalloc-wrapped.a
$(WRAPPED_JEMALLOC): | requirements
	@mkdir -p $(@D)
	$(OBJCOPY) $(foreach name,malloc calloc realloc free,--redefine-sym $(name)=jemalloc_$(name)) \
	    $$($(CC) -print-file-name=libjemalloc_pic.a) $@

$(BUILD)/tests/bench/table_only_plugin.so: $(WRAPPED_JEMALLOC)
$(BUILD)/tests/bench/table_only_plugin.so: PROGRAM_LIBS = $(WRAPPED_JEMALLOC) -lm -Wl,-Bsymbolic-functions
