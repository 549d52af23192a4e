import type { ReactNode } from "react";
import type { Task } from "../components/useTask";

interface Props {
  task: Task;
  decide: () => Promise<unknown>;
  className?: string;
  disabled?: boolean;
  children: ReactNode;
}

/** A button whose click is final. After it the next request may slide under the pointer, so a double click counts once. */
export function DecideButton({ task, decide, className = "button", disabled, children }: Props) {
  return (
    <button
      type="button"
      className={className}
      disabled={disabled}
      aria-disabled={task.busy}
      onClick={(event) => event.detail < 2 && task.run(decide)}
    >
      {children}
    </button>
  );
}
