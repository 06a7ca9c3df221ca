"""The real template, deployed to the ministack emulator on loopback."""
