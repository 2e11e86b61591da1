BENCH_PROGRAMS := $(addprefix $(BUILD)/tests/workloads/,churn maps cache) \
    $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

.PHONY: bench-programs
bench-programs: $(BENCH_PROGRAMS) $(BUILD)/tests/workloads/catalogue.xml
$(BENCH_PROGRAMS): PROGRAM_FLAGS = -O2

$(BUILD)/tests/workloads/%.xml: tests/workloads/%.awk
	@mkdir -p $(@D)
	awk -f $< >$@
