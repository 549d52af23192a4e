import { Code } from "../components/Code";
import { Notice } from "../components/feedback";
import { t } from "../i18n";

interface Output {
  exit_code?: number;
  stdout?: string;
  stderr?: string;
  limit?: string;
  notes?: string[];
}

export function ProgramOutput({ output: { exit_code, stdout, stderr, limit, notes } }: { output: Output }) {
  return (
    <>
      {limit && <Notice tone="warning">{t.runCode.stoppedAt(t.runCode.limits[limit] ?? limit)}</Notice>}
      {stdout && <Code text={stdout} label="stdout" />}
      {stderr && <Code text={stderr} label="stderr" />}
      <p className="muted small">{[t.runCode.exitCode(exit_code ?? 0), ...(notes ?? [])].join(" ")}</p>
    </>
  );
}
