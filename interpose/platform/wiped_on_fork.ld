/* Gives the WIPED_ON_FORK variables pages of their own, which no file backs. */
SECTIONS {
    .wiped_on_fork (NOLOAD) : ALIGN(CONSTANT(MAXPAGESIZE)) {
        PROVIDE_HIDDEN(wiped_start = .);
        *(.bss.wiped_on_fork)
        . = ALIGN(CONSTANT(MAXPAGESIZE));
        PROVIDE_HIDDEN(wiped_end = .);
    }
} INSERT BEFORE .bss;
