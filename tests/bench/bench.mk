BENCH_PROGRAMS := $(BUILD)/tests/workloads/churn \
    $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

.PHONY: bench-programs
bench-programs: $(BENCH_PROGRAMS)
$(BENCH_PROGRAMS): PROGRAM_FLAGS = -O2
