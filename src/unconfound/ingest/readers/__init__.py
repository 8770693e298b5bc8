"""Files to tables, sample sheets and matrices. Nothing here knows any statistics."""
