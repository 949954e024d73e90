/* The linker's own layout, with room after the thread-local data for the thread-local zeros. */
SECTIONS {
    .thread_zeros : { . += SIZEOF(.tbss) + ALIGNOF(.tbss); }
    __thread_start = SIZEOF(.tdata) ? ADDR(.tdata) : ADDR(.tbss);
} INSERT AFTER .tbss;
