"""Printed marks that Markdown and Word have their own means for."""

import re

BULLET = re.compile(r"(?:[•●○◦■▪◆◇►▶➢·]|[-–—] ) ?(?=\S)")
LEADER = re.compile(r"(?: ?[.·…]){6,} ?")
