"""What commands share: loading a case, writing to it, solving, sealing and publishing."""
