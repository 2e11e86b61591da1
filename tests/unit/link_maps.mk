# Where the build is for an old glibc, the unwinder needs it too.
$(BUILD)/tests/unit/link_maps_test $(BUILD)/tests/unit/unwind_test: \
    $(BUILD)/command/interpose/platform/link_maps.o
