"""Results as text and JSON. `views.M.f` renders what `ops.M.f` returns."""
