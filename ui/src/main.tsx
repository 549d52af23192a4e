import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { language } from "./i18n";
import { App } from "./shell/App";
import { applyTheme } from "./shell/preferences";
import "./styles/index.css";

applyTheme();
document.documentElement.lang = language;
// A file that misses its drop zone would otherwise replace the app.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
