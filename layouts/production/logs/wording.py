"""The reader of logs names the command's options. On this page they are fields."""

import re

COUNTS = {"made": "Parts made", "good": "Good parts", "scrap": "Scrap"}
ROLES = {
    "machine": "Machine",
    "time": "Time or start",
    "date": "Date",
    "end": "End",
    "end_date": "End date",
    "duration_s": "Duration (s)",
    "duration_min": "Duration (min)",
    "duration_h": "Duration (h)",
    "duration": "Duration (1:30:00)",
    "state": "State",
    "reason": "Reason",
    "order": "Order",
    "product": "Product",
    "step": "Step",
    **{role: f"{words}, in this row" for role, words in COUNTS.items()},
    **{f"{role}_counter": f"{words}, running counter" for role, words in COUNTS.items()},
    "power_kw": "Power (kW)",
    "power_w": "Power (W)",
    "ideal_cycle_s": "Ideal cycle (s)",
    "ideal_cycle_min": "Ideal cycle (min)",
}
GAPS = {
    "changes": "The state holds",
    "regularly": "Unknown after a silence",
    "stops": "Running between stops",
    "stretches": "Unknown between stretches",
}
OPTIONS = {
    "machine": "Machine's name",
    "ideal_cycle_s": "Ideal cycle (s)",
    "reports": "Between rows",
    "silence_s": "Silence (s)",
    "date_order": "Date order",
    "decimal": "Decimal mark",
}


def in_page_words(message: str) -> str:
    def role(match: re.Match[str]) -> str:
        named = ROLES.get(match["role"], "")
        column = {"NAME": "a column", "": "no column"}.get(match["name"], f"“{match['name']}”")
        return f"{column} the role {named}" if named else f"{column} a role"

    message = re.sub(r"--column '(?P<role>\w+)=(?P<name>.*?)'(?=[ .]|$)", role, message)
    message = re.sub(r"with (--column \w+=) or", r"by giving \1 or", message)
    message = re.sub(r"--column (?P<role>\w+)=(?P<name>NAME|)", role, message)
    message = re.sub(r"Map each, as in --state .*", "Choose a state for each.", message)
    message = re.sub(r"--reports (\w+)", lambda match: f"Between rows “{GAPS[match[1]]}”", message)
    message = message.replace("--machine NAME", "the machine's name").replace("--silence-s", "a silence")
    return message.replace("the option date_order to dmy or mdy", "the date order")
