"""Any TOE that prints its result as text on a serial port."""
