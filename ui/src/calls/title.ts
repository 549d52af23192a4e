import type { Action } from "../api/journal";
import { isNumber, isObject, plain, type Json } from "../api/json";
import { t } from "../i18n";
import { readable } from "../i18n/format";
import { fieldOf } from "../requests/ActionView";

interface Titled {
  tool: string;
  input: Json;
  action?: Action;
}

/** A call in words, and the arguments that tell it from its neighbours. */
export function callTitle({ tool, input, action }: Titled): { title: string; subject: string } {
  const builtIn = t.calls.builtIn.get(tool);
  if (!builtIn && action?.title) {
    const topic = fieldOf(action, "Subject");
    const mail = topic ? [fieldOf(action, "To"), topic].filter(Boolean).join(" · ") : "";
    return { title: t.requests.mail.get(action.title) ?? action.title, subject: mail };
  }
  const step = /^program_(.+)/.exec(tool)?.[1];
  if (step && isObject(input) && "code" in input) return { title: t.calls.builtIn.get("run_program") ?? tool, subject: step };
  const hidden = tool === "program.save" ? ["id", "media_type", "size"] : tool.startsWith("run_") && builtIn ? ["code"] : [];
  const values = isObject(input) ? Object.entries(input) : [];
  const subject = values
    .filter(([name, value]) => ((typeof value === "string" && value !== "") || isNumber(value)) && !hidden.includes(name))
    .slice(0, 3)
    .map(([, value]) => plain(value).slice(0, 160))
    .join(" · ");
  const name = tool.replace(/^[\w-]+\./, ""); // a workflow calls a tool as "source.name"
  const workflow = /^workflow_(.+)/.exec(name)?.[1];
  return { title: builtIn ?? (workflow ? t.calls.workflow(workflow) : readable(name)), subject };
}
