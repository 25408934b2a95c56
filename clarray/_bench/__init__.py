"""`clarray bench`: clarray beside the other libraries that are installed."""
