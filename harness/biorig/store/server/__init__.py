"""What only a server stores: tokens, sessions, bookings and uploaded profiles."""
