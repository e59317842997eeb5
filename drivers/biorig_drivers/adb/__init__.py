"""The adb program: its server, a shell on a phone, and the list of phones."""
