"""Where Chinese pages differ from Django's formats, which write 271033 and 01月4日."""

THOUSAND_SEPARATOR = ","
NUMBER_GROUPING = 3
MONTH_DAY_FORMAT = "n月j日"
