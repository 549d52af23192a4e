import { ChevronRight, Circle, CircleCheck, CircleDot, CircleMinus, ListChecks } from "lucide-react";
import { useState } from "react";
import type { CallNode, Transcript } from "../chat/transcript";
import { t } from "../i18n";

interface Todo {
  title: string;
  status: "pending" | "in_progress" | "done" | "dropped";
  findings?: string;
}

export function todosOf({ family, input, outcome }: CallNode): Todo[] | undefined {
  if (family !== "todos" || outcome?.status !== "done") return undefined;
  // The event of a large result has no value, but the call's input names every item.
  const plan = outcome.value ?? input;
  return (plan as { todos?: Todo[] } | undefined)?.todos;
}

/** The plan of the thread's own agent. One that an earlier message finished or broke off is no longer shown. */
export function latestTodos({ roots }: Transcript): Todo[] | undefined {
  for (const run of roots.toReversed()) {
    const todos = [...run.calls.values()].map(todosOf).findLast(Boolean);
    if (!todos) continue;
    const goesOn = run.status === "completed" && !todos.every(closed);
    return todos.length > 0 && (run === roots.at(-1) || goesOn) ? todos : undefined;
  }
}

const closed = (todo: Todo) => todo.status === "done" || todo.status === "dropped";
const icons = { pending: Circle, in_progress: CircleDot, done: CircleCheck, dropped: CircleMinus };

export function Checklist({ todos }: { todos: Todo[] }) {
  return (
    <ol className="checklist" tabIndex={0} aria-label={t.todos.plan}>
      {todos.map(({ title, status, findings }, i) => {
        const Icon = icons[status];
        return (
          <li key={i} data-status={status}>
            <Icon role="img" aria-hidden={false} aria-label={t.todos.states[status]} />
            <span>
              {title}
              {findings && <small className="verbatim">{findings}</small>}
            </span>
          </li>
        );
      })}
    </ol>
  );
}

/** The live checklist above the message box. It is open while the agent works, unless the reader says otherwise. */
export function Plan({ todos, active }: { todos: Todo[]; active: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? active;
  return (
    <div className="calls plan">
      <button type="button" className="call-head" aria-expanded={open} onClick={() => setChosen(!open)}>
        <ListChecks />
        <span className="call-title truncate">
          <strong>{t.todos.plan}</strong>{" "}
          {!open && <span className="muted">{todos.find((todo) => todo.status === "in_progress")?.title}</span>}
        </span>
        <span className="muted small">{t.outOf(todos.filter(closed).length, todos.length)}</span>
        <ChevronRight className="chevron" />
      </button>
      {open && <Checklist todos={todos} />}
    </div>
  );
}
