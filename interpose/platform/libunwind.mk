# A private copy of libunwind: see libunwind_host.h. It is made from the shared library, because
# distributions ship no static one, or one that is not position-independent.
ifdef LIBUNWIND
LIBUNWIND_FILE := $(firstword $(wildcard $(addsuffix /libunwind-generic.so, \
    $(addprefix $(LIBUNWIND)/,lib lib64 lib/$(shell $(CC) -print-multiarch)))))
LIBUNWIND_CFLAGS := $(addprefix -isystem $(LIBUNWIND)/include,/ /$(shell $(CC) -print-multiarch))
else
LIBUNWIND_FILE := $(wildcard $(shell $(CC) -print-file-name=libunwind-generic.so))
endif
LIBUNWIND_COPY := $(BUILD)/libunwind-private
SHIM_ARCHIVES += $(LIBUNWIND_COPY).o
SHIM_SCRIPTS += $(LIBUNWIND_COPY).ld

# Changes when another libunwind is chosen.
$(LIBUNWIND_COPY).path: requirements
	@test -n "$(LIBUNWIND_FILE)" || { echo "No lib/libunwind-generic.so in $(LIBUNWIND)" >&2; exit 1; }
	@mkdir -p $(@D)
	@echo $(LIBUNWIND_FILE) | cmp -s - $@ || echo $(LIBUNWIND_FILE) >$@

$(LIBUNWIND_COPY).o: $(LIBUNWIND_COPY).path $(LIBUNWIND_FILE) scripts/embed-library
	scripts/embed-library libunwind $(LIBUNWIND_FILE) $(LIBUNWIND_COPY)
	$(CC) -c -o $@ $(LIBUNWIND_COPY).s

$(LIBUNWIND_COPY).ld: $(LIBUNWIND_COPY).o ;

LIBUNWIND_USERS := $(foreach part,shim command,$(BUILD)/$(part)/interpose/platform/unwind_table.o)
$(LIBUNWIND_USERS): $(LIBUNWIND_COPY).path
$(LIBUNWIND_USERS): private LANGUAGE += $(LIBUNWIND_CFLAGS)
