/* Gathers the KEPT variables. Loading must start nothing, so the shim's constructors are left out. */
SECTIONS {
    .kept (NOLOAD) : {
        PROVIDE_HIDDEN(kept_start = .);
        *(.bss.kept)
        PROVIDE_HIDDEN(kept_end = .);
    }
    /DISCARD/ : { *(.init_array .init_array.*) }
} INSERT AFTER .bss;
