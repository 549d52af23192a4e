import {
  Blocks,
  BookOpen,
  Bot,
  Braces,
  FolderOpen,
  Globe,
  ListChecks,
  MessageCircleQuestion,
  NotebookPen,
  Plug,
  SquareTerminal,
  Workflow,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import { t } from "../i18n";
import { readable } from "../i18n/format";

const icons: Record<string, LucideIcon> = {
  web: Globe,
  files: FolderOpen,
  knowledge: BookOpen,
  programs: Braces,
  run_code: SquareTerminal,
  agents: Bot,
  workflows: Workflow,
  mcp: Blocks,
  integrations: Plug,
  ask_user: MessageCircleQuestion,
  todos: ListChecks,
  memory: NotebookPen,
};

/** How a family is shown. One that the app does not know gets a plain icon and its own name. */
export function family(name = "") {
  return { icon: icons[name] ?? Wrench, label: readable(name), description: "", ...t.families[name] };
}

const order = Object.keys(icons);
const place = (name: string) => (order.includes(name) ? order.indexOf(name) : order.length);

export const byFamily = (a: string, b: string) => place(a) - place(b);
