# A private copy of jemalloc 5.3.0 or 5.3.1, from the system's archive or that in $(JEMALLOC).
JEMALLOC_FILE := $(firstword $(wildcard $(if $(JEMALLOC), \
    $(foreach folder,lib lib64 lib/$(shell $(CC) -print-multiarch),$(JEMALLOC)/$(folder)/libjemalloc_pic.a), \
    $(shell $(CC) -print-file-name=libjemalloc_pic.a))))
JEMALLOC_COPY := $(BUILD)/libjemalloc-private
SHIM_ARCHIVES += $(JEMALLOC_COPY).a

# Changes when another jemalloc is chosen.
$(JEMALLOC_COPY).path: requirements
	@test -n "$(JEMALLOC_FILE)" || { echo "No lib/libjemalloc_pic.a in $(JEMALLOC)" >&2; exit 1; }
	@mkdir -p $(@D)
	@echo $(JEMALLOC_FILE) | cmp -s - $@ || echo $(JEMALLOC_FILE) >$@

# Its version is told by its options, since a build from git may have no number. Without its
# constructor, it starts only when it is the chosen allocator.
$(JEMALLOC_COPY).a: interpose/heap/jemalloc.syms $(JEMALLOC_COPY).path $(JEMALLOC_FILE)
	@grep -qa trust_madvise $(JEMALLOC_FILE) && nm $(JEMALLOC_FILE) 2>&1 | grep -q " T mallocx$$" || \
	    { echo "$(JEMALLOC_FILE) is not jemalloc 5.3 with no prefix; set JEMALLOC to one" >&2; exit 1; }
	$(OBJCOPY) --redefine-syms=$< --remove-section=.init_array --remove-section=.rela.init_array \
	    $(JEMALLOC_FILE) $@

$(BUILD)/shim/interpose/heap/jemalloc_host.o: $(JEMALLOC_COPY).a
$(BUILD)/shim/interpose/heap/jemalloc_host.o: private SHIM_CFLAGS += \
    $(shell grep -qa disable_large_size_classes $(JEMALLOC_FILE) && echo -DJEMALLOC_DROPS_LARGE_CLASSES)
