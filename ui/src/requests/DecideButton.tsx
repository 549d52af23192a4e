import type { ReactNode } from "react";
import type { Task } from "../components/useTask";

interface Props {
  task: Task;
  decide: () => Promise<unknown>;
  className?: string;
  /** The key that presses it in the inbox. */
  shortcut?: string;
  children: ReactNode;
}

/** A button whose click is final. In a chat, the next request may then come under the pointer, so a double click counts once. */
export function DecideButton({ task, decide, className = "button", shortcut, children }: Props) {
  return (
    <button
      type="button"
      className={className}
      data-key={shortcut}
      aria-disabled={task.busy || undefined}
      onClick={(event) => event.detail < 2 && task.run(decide)}
    >
      {children}
    </button>
  );
}
