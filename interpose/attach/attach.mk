# The library that `heaptally attach` loads: the shim without jemalloc, whose thread-local storage is
# too large for dlopen. From an archive, the linker takes only the parts of the shim that it uses.
ATTACH_OBJECTS := $(patsubst %.c,$(BUILD)/shim/%.o,$(wildcard interpose/attach/*.c))
ATTACH_SCRIPT := interpose/attach/attach.ld
ATTACH_EXPORTS := interpose/attach/attach.map

$(BUILD)/shim-parts.a: $(SHIM_OBJECTS)
	rm -f $@ && $(AR) qcsT $@ $^

.SECONDEXPANSION:
$(BUILD)/libheaptally-attach.so: $(ATTACH_OBJECTS) $(BUILD)/shim-parts.a \
    $$(filter-out $$(JEMALLOC_COPY).a,$$(SHIM_ARCHIVES)) $$(SHIM_SCRIPTS) $(ATTACH_SCRIPT) $(ATTACH_EXPORTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHIM_LDFLAGS) -Wl,--version-script=$(ATTACH_EXPORTS) \
	    $(addprefix -T ,$(SHIM_SCRIPTS) $(ATTACH_SCRIPT)) -o $@ $(filter %.o %.a,$^) \
	    $(if $(OLD_GLIBC),-ldl)

-include $(ATTACH_OBJECTS:.o=.d)
