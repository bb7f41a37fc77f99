"""hashharness's tools, and raw records."""
