"""What a study leaves: its typed result, and the tables that are written from it."""
