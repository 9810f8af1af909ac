"""What the page says about each table and its columns."""

from twin.production.tables.rows import Kind

HINTS: dict[Kind, str] = {
    "machines": "Only the name is needed. A machine with no x and y stands at the plan's station of the same "
    "name. Rename one here, and the other tables follow.",
    "routings": "A row for each step and machine. For an alternative machine, repeat the step in the next "
    "row. List each product under Products too.",
    "products": "Each product needs its steps under Routings. Fill in both tables, then save them together.",
    "orders": "Dates are in the shop's time zone, as 2027-01-31 14:00. A due date with no time means "
    "that day's end.",
    "materials": "The inventory as it was last counted. Deliveries and use since then are added to it, and a "
    "new number starts a new count.",
    "shifts": "Days as Mon-Fri, times as 6:00. For a break, give the shift two rows. With no shifts, the "
    "shop works around the clock.",
    "maintenance": "Planned stops, in the shop's time zone, as 2027-01-31 14:00.",
    "settings": "The time zone of shifts and dates, how many robots carry lots, and the time to load or to "
    "unload one. In a new time zone, dates stay as they are written.",
}
TOOLTIPS = {
    "x (m)": "Where parts are brought and fetched, on the plan.",
    "y (m)": "Where parts are brought and fetched, on the plan.",
    "Buffer (lots)": "How many lots may wait in front of it. Empty for any number.",
    "MTBF (h)": "Mean running time between failures. Empty if it never fails.",
    "MTTR (min)": "Mean time to repair.",
    "After": "The step before this one. Empty for the first step, or in all of a product's rows to keep "
    "their order.",
    "Cycle time (min)": "The ideal time for one part. Another unit may be typed, as 90 s.",
    "Set-up time (min)": "When the machine last did another product or step.",
    "Scrap (%)": "The share of parts that this step spoils.",
    "Lot size": "The most parts that are worked and carried together.",
    "Material per part": "In the unit that the material is counted in.",
    "Quantity": "In parts.",
    "Release": "The earliest start. Empty for at once.",
    "On hand": "At the last count, in the material's own unit.",
    "Delivery": "How much comes each time.",
}
