from ruleout.cli.main import run

run()
