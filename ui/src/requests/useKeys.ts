import { useEffect, useEffectEvent, type RefObject } from "react";

const steps: Partial<Record<string, number>> = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

/**
 * The inbox's keys. Moving opens a row. Any other key presses the control that names it in
 * data-key, so a key can do nothing that a click could not do at that moment.
 */
export function useKeys(desk: RefObject<HTMLElement | null>, onOpen: (id: string) => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (!desk.current || isTyping || isModified || document.querySelector("dialog[open]")) return;
    const current = desk.current.querySelector("tr[aria-current]");
    const step = steps[event.key];
    if (step) {
      if (event.key.startsWith("Arrow") && target.closest(".pane")) return; // There they scroll.
      const rows = [...desk.current.querySelectorAll<HTMLElement>("tr[data-id]")];
      const next = rows[current ? rows.indexOf(current as HTMLElement) + step : 0];
      event.preventDefault();
      next?.querySelector("button")?.focus();
      if (next) onOpen(next.dataset.id!);
      return;
    }
    const control = controlFor(event.key, desk.current, current);
    if (!control || event.repeat) return;
    event.preventDefault();
    if (control.matches("[type=search]")) control.focus();
    else control.click();
  });
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}

function controlFor(key: string, desk: HTMLElement, row: Element | null): HTMLElement | null | undefined {
  if (key === "x") return row?.querySelector("input");
  if (key === "X") return row?.closest(".run-group")?.querySelector("input");
  return desk.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
}
