$(BUILD)/tests/programs/unwatched: PROGRAM_FLAGS = -Wl,-z,now,-z,relro
$(BUILD)/tests/programs/unwatched_objects: PROGRAM_FLAGS = -no-pie -Wl,-z,lazy
$(BUILD)/tests/programs/unwatched_static: PROGRAM_FLAGS = -static
$(BUILD)/tests/programs/unwatched_hook: PROGRAM_FLAGS = -fno-pie -no-pie
