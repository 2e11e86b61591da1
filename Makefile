# Builds the command and the preload library into $(BUILD). Parts with rules of their own keep them
# in a .mk file beside their sources.
VERSION := 0.3.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config
PROCESSOR := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
    -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings -Werror=switch -Werror=format \
    $(if $(WERROR),-Werror)
# "8 36" for 64-bit glibc 2.36.
TARGET := $(shell echo __SIZEOF_POINTER__ __GLIBC_MINOR__ | \
    $(CC) $(CPPFLAGS) $(CFLAGS) -include features.h -E -P - 2>/dev/null | tail -n 1)
OLD_GLIBC := $(filter 28 29 30 31 32 33 34,$(word 2,$(TARGET)))
LANGUAGE := -std=c17 -D_GNU_SOURCE -DHEAPTALLY_VERSION='"$(VERSION)"' -I. -I$(BUILD)/generated \
    $(if $(OLD_GLIBC),-include stats/host/old_glibc.h)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# The command's libraries, as pkg-config name:Debian package.
LIBRARIES := glib-2.0:libglib2.0-dev yajl:libyajl-dev libdw:libdw-dev \
    libelf:libelf-dev ncursesw:libncurses-dev zlib:zlib1g-dev libzstd:libzstd-dev \
    libmicrohttpd:libmicrohttpd-dev
LIBRARY_NAMES := $(foreach library,$(LIBRARIES),$(firstword $(subst :, ,$(library))))
COMMAND_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(LIBRARY_NAMES) 2>/dev/null))
COMMAND_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARY_NAMES) 2>/dev/null) -liberty -lm \
    $(if $(OLD_GLIBC),-pthread -ldl -lutil)
# SANITIZE=address,undefined instruments the command and the suites. The shim cannot share a process
# with a sanitizer's allocator.
ifdef SANITIZE
COMMAND_CFLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
    $(if $(findstring address,$(SANITIZE)),-DGUARDED_SCRATCH)
COMMAND_LIBS += -fsanitize=$(SANITIZE)
endif
# What is copied into the binaries, as file:Debian package.
ARCHIVES := $(if $(JEMALLOC),,libjemalloc_pic.a:libjemalloc-dev) \
    $(if $(LIBUNWIND),,libunwind-generic.so:libunwind-dev) libiberty.a:libiberty-dev

OTHER_PROCESSORS := $(filter-out $(PROCESSOR),x86_64 aarch64)
sources_in = $(filter-out $(foreach other,$(OTHER_PROCESSORS),$(addsuffix /$(other)/%,interpose/platform report/attach)), \
    $(sort $(shell find $(1) -name '*.c')))
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/command/%.o,$(call sources_in,stats report))
SHIM_OBJECTS := $(patsubst %.c,$(BUILD)/shim/%.o,$(filter-out %/sys_libc.c interpose/attach/%,$(call sources_in,interpose stats)))

.PHONY: all clean formats requirements
.DELETE_ON_ERROR:
all: $(BUILD)/heaptally $(BUILD)/libheaptally.so $(BUILD)/libheaptally-attach.so

formats:
	@scripts/check-formats interpose report stats

requirements: formats
	@scripts/check-target '$(CC)' $(TARGET)
	@missing=; \
	command -v $(PKG_CONFIG) >/dev/null || missing=pkg-config:pkg-config; \
	for library in $(LIBRARIES); do \
	    $(PKG_CONFIG) --exists $${library%:*} 2>/dev/null || missing="$$missing $$library"; \
	done; \
	! $(PKG_CONFIG) --exists "glib-2.0 < 2.70" || missing="$$missing glib-2.70:libglib2.0-dev"; \
	for archive in $(ARCHIVES); do \
	    test -f "$$($(CC) -print-file-name=$${archive%:*})" || missing="$$missing $$archive"; \
	done; \
	for need in $$missing; do echo "Missing: $${need%:*} (Debian's $${need#*:})" >&2; done; \
	test -z "$$missing"

# The Makefile holds the version.
$(BUILD)/command/%.o: %.c Makefile | requirements
	@mkdir -p $(@D)
	$(COMPILE) $(COMMAND_CFLAGS) -c -o $@ $<

$(BUILD)/heaptally: $(COMMAND_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(COMMAND_LDFLAGS) -o $@ $^ $(COMMAND_LIBS)

include $(sort $(shell find interpose report scripts tests -name '*.mk'))

clean:
	rm -rf $(BUILD)

-include $(COMMAND_OBJECTS:.o=.d) $(SHIM_OBJECTS:.o=.d)
