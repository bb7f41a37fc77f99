"""Model files, and what follows from them: candidates, reasons and the next check."""
