/* How the shim's symbols are placed. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))
#define COLD __attribute__((cold, noinline))

/* For code that uses the thread's state without being inside the shim: see process/handlers.c. */
#define UNGUARDED __attribute__((section("unguarded_code")))

/* Declares another name for a function of the same file. */
#define ALIAS_OF(function) __attribute__((alias(#function)))

/* For the declaration of a variable, so that code reaches it directly. */
#define INTERNAL __attribute__((visibility("hidden")))

/* For what a child must not take over from its parent, such as a lock. The kernel zeroes these
 * variables at any kind of fork, also one that runs no handlers. */
#define WIPED_ON_FORK __attribute__((section(".bss.wiped_on_fork")))
