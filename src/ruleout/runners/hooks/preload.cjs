// Node loads this first, through NODE_OPTIONS. It acts only in jest and vitest, and prints nothing.
const fs = require("fs");
const path = require("path");

const program = process.argv[1] || "";

function hideFromTests() {
  const report = require("./report.cjs");
  delete process.env.RULEOUT_TEST_RESULTS;
  const own = (process.env.NODE_OPTIONS || "").replace(/ ?--require "[^"]*preload\.cjs"/, "");
  if (own) process.env.NODE_OPTIONS = own;
  else delete process.env.NODE_OPTIONS;
  return report;
}

function jestRows(report, suite) {
  const file = suite.testFilePath;
  if (suite.testExecError && !suite.testResults.length) return [{ unbuilt: file }];
  const rows = suite.testResults.map((test) => {
    const result = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
    const isExpected = test.failing && result === "passed";
    const titles = [...test.ancestorTitles, test.title];
    return report.test(file, titles, isExpected ? "skipped" : result, test.failureMessages[0]);
  });
  if (suite.testExecError) rows.push(report.test(file, [], "failed", suite.testExecError.stack));
  return rows;
}

// A flag would replace the reporters or the processor that the project has set.
function watchJest() {
  const Module = require("module");
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (request !== "@jest/core" || !loaded.runCLI) return loaded;
    const runCLI = async (...given) => {
      Module._load = load;
      const report = hideFromTests();
      const done = await loaded.runCLI(...given);
      const suites = done.results.testResults;
      const rows = suites.flatMap((suite) => jestRows(report, suite));
      report.write("jest", rows, suites.length < done.results.numTotalTestSuites);
      return done;
    };
    return Object.create(loaded, { runCLI: { value: runCLI } });
  };
}

function watchVitest() {
  globalThis.ruleoutReport = hideFromTests();
  const args = process.argv;
  const named = args.filter((word) => /\.[cm]?[jt]s$/.test(word) && word.includes("config"));
  const settings = [...named, ...fs.readdirSync(".").filter((name) => /^vite(st)?\.config\./.test(name))];
  const hasFlag = args.some((word) => word.startsWith("--reporter"));
  const sets = (file) => fs.existsSync(file) && /\breporters\b/.test(fs.readFileSync(file, "utf8"));
  // The flag would replace the project's own reporters, so there the output is read instead.
  if (!hasFlag && settings.some(sets)) return;
  // Vite reads no file outside the project, but leaves a data URL to Node.
  const source = fs.readFileSync(path.join(__dirname, "vitest.mjs"), "base64");
  const added = [...(hasFlag ? [] : ["default"]), `data:text/javascript;base64,${source}`];
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  args.splice(end, 0, ...added.map((reporter) => `--reporter=${reporter}`));
}

if (process.env.RULEOUT_TEST_RESULTS) {
  if (/(^|\/)jest(\.js)?$|react-scripts\/scripts\/test/.test(program)) watchJest();
  else if (/(^|\/)vitest(\.mjs)?$/.test(program)) watchVitest();
}
