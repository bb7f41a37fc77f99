"""Running a probe on one side after another, within one budget. It knows no case and no store."""
