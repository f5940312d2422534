"""Text that some format would take for its own markup."""

LABELS = ["<script>alert(1)</script>", "$x^$ & 50% #1", "[a](b)|*c*_d_", "\x1b[31mred 猫 é\\end"]
NAMES = ["_<b>$old{", "[new]~`\"'"]
TEXT = '<img src="missing.png" onerror="alert(1)">'
