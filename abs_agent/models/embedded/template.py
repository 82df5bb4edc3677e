"""Chat templates whose output depends on the messages alone."""

import datetime
import re

# For templates that weave the date into a sentence, where it cannot simply be left out.
_PINNED_DAY = datetime.datetime(2025, 1, 1)
_DATE_LINE = re.compile(r"""\{\{-\s*["']Today Date: ["'][^{}]*\}\}""")
_CLOCK_CALL = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
# SmolLM3 obeys, and deletes, these words anywhere in the system message, even in a table's cell.
_SWITCH_TEST = re.compile(r'"/(?:think|no_think|system_override)" in system_message')
_SWITCH_REMOVAL = re.compile(r'\.replace\("/(?:think|no_think|system_override)", ""\)')


def steady_template(template: str) -> str:
    """The template without today's date, which would change seeded replies from one day to the next."""
    template = _DATE_LINE.sub('{{- "" -}}', template)
    template = _CLOCK_CALL.sub(lambda call: call[1] + _PINNED_DAY.strftime(call[2]) + call[1], template)
    template = _SWITCH_REMOVAL.sub("", _SWITCH_TEST.sub("false", template))
    # llama.cpp hands every template the date in these two variables.
    for variable, form in (("date_string", "%d %b %Y"), ("datetime", "%b %d %Y")):
        pin = f'{{%- set {variable} = "{_PINNED_DAY.strftime(form)}" -%}}'
        if re.search(rf"\b{variable}\b", template) and pin not in template:
            template = pin + template
    return template
