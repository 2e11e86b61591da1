# The parts of libunwind that decode unwind tables, cut off from the rest of it. Only these are
# position-independent in Debian's archive, and only these are safe inside malloc.
DECODER := $(BUILD)/libunwind-decoder.a
DECODER_MEMBERS := Gcreate_addr_space.o Gexpr.o Gfde.o Gfind_proc_info-lsb.o Gget_accessors.o \
    Gget_reg.o Ginit_remote.o Gparser.o Gpe.o Gstep.o global.o
SHIM_ARCHIVES += $(DECODER)

$(DECODER): interpose/platform/libunwind.syms interpose/platform/libunwind.mk | requirements
	$(call renamed_members,libunwind-x86_64.a,$(DECODER_MEMBERS))
