"""From files or frames to a validated study. It knows no statistics."""
