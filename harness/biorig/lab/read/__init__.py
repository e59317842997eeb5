"""Reading an evaluation: its ATTEMPTs, rates, scores and attachments."""
