DEMANGLERS := $(BUILD)/libdemanglers.a
SHIM_ARCHIVES += $(DEMANGLERS)

$(DEMANGLERS): interpose/dump/demanglers.syms | requirements
	$(call renamed_members,libiberty.a,cp-demangle.o rust-demangle.o safe-ctype.o)
