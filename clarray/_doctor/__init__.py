"""`clarray doctor`: what each device can do, and whether it computes correctly."""
