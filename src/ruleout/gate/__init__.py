"""What a case must show before its cause is accepted. State in, findings out. Pure."""
