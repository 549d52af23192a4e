import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const go = (...args: string[]) => execFileSync("go", args, { cwd: "..", stdio: "inherit" });

/**
 * Builds werk with the app as it is in dist, unless WERK_BINARY names one, and
 * the project that each test file copies: the office example under e2e/project.
 */
export default function setup() {
  const folder = mkdtempSync(join(tmpdir(), "werk-ui-"));
  if (!process.env.WERK_BINARY) go("build", "-o", (process.env.WERK_BINARY = join(folder, "werk")), "./cmd/werk");
  const project = (process.env.WERK_TEST_PROJECT = join(folder, "office"));
  go("run", "ui/e2e/office.go", project);
  for (const replaced of ["agents", "workflows", "evals"])
    rmSync(join(project, replaced), { recursive: true, force: true });
  cpSync("e2e/project", project, { recursive: true });
  return () => rmSync(folder, { recursive: true });
}
