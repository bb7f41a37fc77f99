// Writes the side file of one run of jest or vitest. See `ruleout/runners/hooked.py`.
const fs = require("fs");
const path = require("path");

const scratch = process.env.RULEOUT_TEST_RESULTS;
const folder = process.cwd();

// The error's type, and the innermost line of the project's own in its stack.
function failure(stack) {
  const text = String(stack || "").replace(/\x1b\[[0-9;]*m/g, "");
  const frames = text.split("\n").filter((line) => /^\s+at /.test(line));
  const own = frames.find((line) => line.includes(folder) && !line.includes("node_modules")) || "";
  const place = /^(.*:\d+):\d+\)?$/.exec(own.slice(own.indexOf(folder)));
  const type = /^(\w*(?:Error|Exception))\b(: expect\()?/.exec(text);
  const error = type ? (type[2] ? "AssertionError" : type[1]) : "";
  return { error, place: place ? place[1] : "" };
}

exports.scratch = scratch;

exports.test = (file, titles, result, stack) => ({
  name: [path.relative(folder, file), ...titles].join(" > "),
  titled: true,
  result,
  file,
  ...(result === "failed" ? failure(stack) : {}),
});

exports.write = (runner, rows, stopped) => {
  const lines = [...rows, { stopped }].map((row) => JSON.stringify(row) + "\n");
  if (fs.existsSync(scratch)) {
    fs.writeFileSync(path.join(scratch, `${runner}-${process.pid}`), lines.join(""));
  }
};
