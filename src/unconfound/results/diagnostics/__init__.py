"""The numbers behind the report, which stay small whatever the size of the study."""
