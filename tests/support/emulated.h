/* scripts/cross.sh builds the tests for an emulator, which is far slower than any processor. */
#pragma once

#ifndef IS_EMULATED
#define IS_EMULATED 0
#endif

#define FEWER_IF_EMULATED(count) (IS_EMULATED ? (count) / 20 : (count))
