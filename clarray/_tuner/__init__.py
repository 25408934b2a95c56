"""`clarray tune`: finding faster kernel parameters. Only the command line imports this."""
