"""What follows from a model and the evidence: candidates, reasons and the next check."""
