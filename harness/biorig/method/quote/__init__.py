"""What an evaluation will take, and its chance of a PASS, by the method's own planner and judge."""
