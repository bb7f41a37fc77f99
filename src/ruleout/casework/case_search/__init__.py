"""Finding what earlier cases have to say: by a search, and by a like symptom."""
