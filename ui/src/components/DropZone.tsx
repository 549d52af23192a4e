import { Upload } from "lucide-react";
import { useRef, useState, type DragEvent, type ReactNode } from "react";

interface Props {
  label: string;
  className: string;
  /** Without it, nothing can be dropped. */
  onFiles: ((files: File[]) => void) | undefined;
  children: ReactNode;
}

export function DropZone({ label, className, onFiles, children }: Props) {
  const [depth, setDepth] = useState(0); // each element inside is entered and left in turn
  const withFiles = (handle: (event: DragEvent) => void) => (event: DragEvent) => {
    if (onFiles && event.dataTransfer.types.includes("Files")) handle(event);
  };
  return (
    <div
      className={`drop-zone ${className}`}
      onDragEnter={withFiles(() => setDepth((n) => n + 1))}
      onDragLeave={withFiles(() => setDepth((n) => n - 1))}
      onDrop={withFiles((event) => {
        setDepth(0);
        onFiles?.([...event.dataTransfer.files]);
      })}
    >
      {children}
      {depth > 0 && (
        <div className="drop-cover">
          <Upload /> {label}
        </div>
      )}
    </div>
  );
}

/** Opens the browser's file dialog from whatever `button` renders. */
export function FilePicker({
  onFiles,
  button,
}: {
  onFiles: (files: File[]) => void;
  button: (open: () => void) => ReactNode;
}) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      {button(() => input.current?.click())}
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          target.value = "";
        }}
      />
    </>
  );
}
