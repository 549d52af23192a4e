import {
  Blocks,
  BookOpen,
  Bot,
  FolderOpen,
  Globe,
  ListChecks,
  MessageCircleQuestion,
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
  run_code: SquareTerminal,
  agents: Bot,
  workflows: Workflow,
  mcp: Blocks,
  integrations: Plug,
  ask_user: MessageCircleQuestion,
  todos: ListChecks,
};

/** How a family is shown. One that the app does not know gets a plain icon and the server's words. */
export function family(name = "", description = "") {
  return { icon: icons[name] ?? Wrench, label: readable(name), description, ...t.families[name] };
}
