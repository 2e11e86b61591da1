# The page's script and style are embedded in the command, with the system's copy of Chart.js.
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
PAGE_SCRIPTS := $(addprefix report/formats/page/script/,units.js state.js names.js elements.js \
    charts.js footprint.js axes.js marks.js call_graph.js selection.js timeline.js stacked.js flame.js \
    holders.js tiles.js sections.js overview.js report.js diff.js verdict.js main.js)
GENERATED_HEADERS += $(BUILD)/generated/page_script.inc $(BUILD)/generated/page_style.inc

# As the numbers of an array's initialiser.
EMBED = mkdir -p $(@D) && cat $^ | od -An -v -tu1 | sed 's/[0-9]\+/&,/g' >$@

$(BUILD)/generated/page_script.inc: $(CHART_JS) $(PAGE_SCRIPTS)
	$(EMBED)

$(BUILD)/generated/page_style.inc: report/formats/page/page.css
	$(EMBED)

$(CHART_JS):
	@echo "Missing: Chart.js 3 (Debian's libjs-chart.js); set CHART_JS to its chart.min.js" >&2; exit 1

$(BUILD)/command/report/formats/page/page.o: $(BUILD)/generated/page_script.inc \
    $(BUILD)/generated/page_style.inc
