import type { Action } from "../api/journal";
import { isNumber, isObject, type Json } from "../api/json";
import { t } from "../i18n";
import { readable } from "../i18n/format";
import { forReader } from "../i18n/values";

interface Titled {
  tool: string;
  input: Json;
  title?: string;
  family?: string;
  action?: Action;
}

/** A call learns its family only when it starts, so one that waits is known by its name and action. */
export const isNote = ({ tool, family, action }: Titled) =>
  family ? family === "memory" : Object.hasOwn(t.memory.calls, tool) && action?.confidential === true;

/** The title of an action, in the reader's language if it is one of werk's own. */
export const actionTitle = ({ title, title_key = "" }: Pick<Action, "title" | "title_key">) =>
  t.requests.titles[title_key] ?? title;

const fieldOf = (action: Action, key: string) => action.fields?.find((field) => field.key === key)?.value;

/** A call in words, and the arguments that tell it from its neighbours. */
export function callTitle(call: Titled): { title: string; subject: string } {
  const { tool, input, action } = call;
  if (isNote(call)) return { title: t.memory.calls[tool] ?? tool, subject: "" };
  const builtIn = t.calls.builtIn.get(tool);
  const described = action && actionTitle(action);
  if (!builtIn && described) {
    const subject = [fieldOf(action, "mail_to"), fieldOf(action, "mail_subject")].filter(Boolean).join(" · ");
    return { title: described, subject };
  }
  const step = /^program_(.+)/.exec(tool)?.[1];
  if (step && isObject(input) && "code" in input)
    return { title: t.calls.builtIn.get("run_program") ?? tool, subject: step };
  const hidden =
    tool === "program.save" ? ["id", "media_type", "size"] : tool.startsWith("run_") && builtIn ? ["code"] : [];
  const values = isObject(input) ? Object.entries(input) : [];
  const subject = values
    .filter(
      ([name, value]) => ((typeof value === "string" && value !== "") || isNumber(value)) && !hidden.includes(name),
    )
    .slice(0, 3)
    .map(([name, value]) => forReader(name, value).slice(0, 160))
    .join(" · ");
  const name = tool.replace(/^[\w-]+\./, ""); // a workflow calls a tool as "source.name"
  const workflow = /^workflow_(.+)/.exec(name)?.[1];
  return { title: builtIn ?? call.title ?? (workflow ? t.calls.workflow(workflow) : readable(name)), subject };
}
