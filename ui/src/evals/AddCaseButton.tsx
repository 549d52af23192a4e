import { FlaskConical } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../components/IconButton";
import { AddCaseDialog, useCaseAction, type CaseSource } from "./AddCaseDialog";

/** Starts a case from a run or a request that the reader may read. */
export function AddCaseButton({ source, look }: { source: CaseSource; look: "icon" | "link" | "button" }) {
  const label = useCaseAction();
  const [open, setOpen] = useState(false);
  return (
    <>
      {look === "icon" ? (
        <IconButton icon={FlaskConical} label={label} onClick={() => setOpen(true)} />
      ) : (
        <button type="button" className={look} onClick={() => setOpen(true)}>
          {look === "button" && <FlaskConical />} {label}
        </button>
      )}
      {open && <AddCaseDialog source={source} onClose={() => setOpen(false)} />}
    </>
  );
}
