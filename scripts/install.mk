# Installing and packaging. The command finds the library in ../lib, so only PREFIX moves them.
ROOT = $(DESTDIR)$(PREFIX)

# What is installed, as source:mode:place under the prefix.
INSTALLED := $(BUILD)/heaptally:755:bin/heaptally \
    $(BUILD)/libheaptally.so:644:lib/libheaptally.so \
    $(BUILD)/libheaptally-attach.so:644:lib/libheaptally-attach.so \
    interpose/heaptally.h:644:include/heaptally.h \
    scripts/package/heaptally.pc:644:share/pkgconfig/heaptally.pc \
    $(BUILD)/manual.man:644:share/man/man1/heaptally.1 \
    $(BUILD)/manual.bash:644:share/bash-completion/completions/heaptally
part = $(word $(1),$(subst :, ,$(2)))

define install_file
	install -D -m $(call part,2,$(1)) $(call part,1,$(1)) '$(ROOT)/$(call part,3,$(1))'

endef

# So that LD_PRELOAD=libheaptally.so needs no folder.
REFRESH_LOADER = $(if $(filter /usr /usr/local,$(ROOT)),-ldconfig)

.PHONY: install uninstall deb portable dist docs

$(BUILD)/manual.%: $(BUILD)/heaptally
	$< manual --format=$* --output=$@

docs: $(BUILD)/heaptally
	$< manual --format=markdown --output=docs/options.md

install: $(foreach file,$(INSTALLED),$(call part,1,$(file)))
	$(foreach file,$(INSTALLED),$(call install_file,$(file)))
	sed -i 's/@VERSION@/$(VERSION)/' '$(ROOT)/share/pkgconfig/heaptally.pc'
	$(REFRESH_LOADER)

uninstall:
	rm -f $(foreach file,$(INSTALLED),'$(ROOT)/$(call part,3,$(file))')
	$(REFRESH_LOADER)

PACKAGES ?= $(BUILD)

deb: all
	rm -rf '$(PACKAGES)/deb'
	$(MAKE) install PREFIX=/usr DESTDIR='$(PACKAGES)/deb/debian/heaptally'
	scripts/package/make-deb $(VERSION) '$(PACKAGES)/deb'
	mv '$(PACKAGES)'/deb/*.deb '$(PACKAGES)'
	rm -rf '$(PACKAGES)/deb'

portable:
	+CC='$(CC)' scripts/package/make-portable $(VERSION) '$(BUILD)/portable' '$(PACKAGES)'

dist:
	@mkdir -p '$(PACKAGES)'
	git archive --prefix=heaptally-$(VERSION)/ -o '$(PACKAGES)/heaptally-$(VERSION).tar.gz' HEAD
