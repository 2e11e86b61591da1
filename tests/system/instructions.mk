$(BUILD)/tests/system/instructions_test: | $(BUILD)/tests/workloads/churn
