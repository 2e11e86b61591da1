# The command once more, with the row that metric_list.h gives as an example added to the list.
NEW_METRIC := $(BUILD)/tests/new_metric

$(NEW_METRIC)/stats/profile/metric_list.h: stats/profile/metric_list.h
	@mkdir -p $(@D)
	{ sed 's/^#define METRIC_LIST(TOTAL, OTHER) /#define OLD_METRICS(TOTAL, OTHER) /' $<; \
	  echo '#define METRIC_LIST(TOTAL, OTHER) OLD_METRICS(TOTAL, OTHER)' \
	      "$$(sed -n 's/^ \*     //p' $< | tr '\n' ' ')"; } >$@

.PHONY: new_metric
new_metric: $(NEW_METRIC)/stats/profile/metric_list.h
	ln -sf ../../libheaptally.so $(NEW_METRIC)/
	$(MAKE) BUILD=$(NEW_METRIC) CFLAGS='-O0 -iquote $(NEW_METRIC)' $(NEW_METRIC)/heaptally

$(BUILD)/tests/system/new_metric_test: | new_metric
