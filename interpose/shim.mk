# The preload library. It needs only libc, and exports only what is marked EXPORTED.

# The compiler must not turn our malloc and memset into a call of our calloc, and the like.
SHIM_CFLAGS := -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-semantic-interposition \
    -fno-plt -ffunction-sections -fdata-sections \
    $(addprefix -fno-builtin-,malloc calloc realloc free aligned_alloc posix_memalign)
SHIM_SCRIPTS += interpose/platform/wiped_on_fork.ld
SHIM_VERSIONS := interpose/platform/$(PROCESSOR)/versions.map
SHIM_LDFLAGS := -shared -static-libgcc -Wl,--exclude-libs,ALL \
    -Wl,--gc-sections,-Bsymbolic-functions,-z,defs,-z,now,-z,relro,-z,nodelete $(if $(OLD_GLIBC),-pthread)

# The entry points must leave by tail calls, whatever CFLAGS says. A frame of theirs would keep every
# call off the quick way, and take the place of a caller in its site.
$(BUILD)/shim/interpose/heap/malloc.o $(BUILD)/shim/interpose/heap/realloc.o: SHIM_CFLAGS += -O2

# One wide load of two counters must wait until the narrow stores to them have reached the cache.
$(BUILD)/shim/interpose/heap/%.o $(BUILD)/shim/stats/count/%.o: SHIM_CFLAGS += -fno-tree-slp-vectorize

$(BUILD)/shim/%.o: %.c | requirements
	@mkdir -p $(@D)
	$(COMPILE) $(SHIM_CFLAGS) -c -o $@ $<

# Makes $@ of some members ($2) of a system archive ($1), with symbols renamed as $< says. objcopy
# refuses to give two symbols one name in one run.
define renamed_members
rm -rf $@ $(basename $@) && mkdir -p $(basename $@)
$(AR) x --output $(basename $@) $$($(CC) -print-file-name=$1) $2
$(AR) rcs $@ $(addprefix $(basename $@)/,$2)
grep '^[^#]' $< | while read -r old new; do $(OBJCOPY) --redefine-sym $$old=$$new $@ || exit; done
endef

.SECONDEXPANSION:
$(BUILD)/libheaptally.so: $(SHIM_OBJECTS) $$(SHIM_ARCHIVES) $$(SHIM_SCRIPTS) $(SHIM_VERSIONS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHIM_LDFLAGS) -Wl,-soname,$(@F),--version-script=$(SHIM_VERSIONS) \
	    $(addprefix -T ,$(SHIM_SCRIPTS)) -o $@ $(filter %.o %.a,$^)
	scripts/hide-export $@ stdin
