"""The equipment in use: time-outs on its calls, and recovery from its faults."""
