"""The files that the demo copies into its folder. They run there, without ruleout."""
