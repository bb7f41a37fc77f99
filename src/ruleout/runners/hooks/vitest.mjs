// The reporter that `preload.cjs` adds to vitest.
const report = globalThis.ruleoutReport;

function rows(task, file, titles) {
  const state = task.result?.state;
  const error = task.result?.errors?.[0];
  const row = (result) => report.test(file, titles, result, error?.stack);
  if (!task.tasks) {
    return [row(state === "fail" ? "failed" : state === "pass" && !task.fails ? "passed" : "skipped")];
  }
  if (error && !titles.length && !task.tasks.length) return [{ unbuilt: file }];
  const inner = task.tasks.flatMap((child) => rows(child, file, [...titles, child.name]));
  return error ? [...inner, row("failed")] : inner; // a group fails by itself in its hooks
}

export default class {
  onInit(vitest) {
    this.bail = vitest.config.bail;
  }

  onFinished(files = []) {
    const all = files.flatMap((file) => rows(file, file.filepath, []));
    const failures = all.filter((row) => row.result === "failed").length;
    report.write("vitest", all, Boolean(this.bail) && failures >= this.bail);
  }

  // From version 4, only this is called.
  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }
}
