import { useState } from "react";
import { ApiError, at, get, inOneLine, query, upload } from "../api/client";
import { Notice } from "../components/feedback";
import { Confirm, Field } from "../components/forms";
import { t } from "../i18n";
import type { KnowledgeSource } from "./knowledge";

/** A file whose name one or more documents of the source have already, in any folder. */
interface Clash {
  file: File;
  paths: string[];
}

/** Uploads files one by one. One that fails does not stop the rest, and none replaces or doubles a document unasked. */
export function useUploads(source: string, onChanged: () => Promise<unknown>) {
  const [running, setRunning] = useState(0);
  const [failures, setFailures] = useState<string[]>([]);
  const [clashes, setClashes] = useState<Clash[]>([]);
  const address = at`/knowledge/${source}`;

  const each = async (files: File[], work: (file: File, index: number) => Promise<unknown>) => {
    setRunning((n) => n + 1);
    setFailures([]);
    for (const [index, file] of files.entries()) {
      await work(file, index).catch((error: Error) =>
        setFailures((all) => [...all, `${file.name}: ${inOneLine(error)}`]),
      );
    }
    setRunning((n) => n - 1);
    await onChanged();
  };

  /** Uploads a file unless its name is taken, and returns the paths that have it. */
  const addIfNew = async (file: File): Promise<string[]> => {
    const { documents = [] } = await get<KnowledgeSource>(address + query({ filter: file.name, limit: 500 }));
    const paths = documents.map(({ path }) => path).filter((path) => path.split("/").at(-1) === file.name);
    if (paths.length > 0) return paths;
    try {
      await upload(`${address}/documents`, file);
      return [];
    } catch (error) {
      if (error instanceof ApiError && error.code === "conflict") return [file.name];
      throw error;
    }
  };

  const add = async (files: File[]) => {
    const found: Clash[] = [];
    await each(files, async (file) => found.push({ file, paths: await addIfNew(file) }));
    setClashes((all) => [...all, ...found.filter(({ paths }) => paths.length > 0)]);
  };

  /** `chosen` has the path to replace under each clash's index, or "" to add the file beside the others. */
  const settle = (chosen: Record<string, string>) =>
    each(
      clashes.map(({ file }) => file),
      (file, index) => {
        const path = chosen[index] ?? "";
        const folder = path.split("/").slice(0, -1).join("/");
        return upload(`${address}/documents` + query({ folder, replace: path && "true" }), file);
      },
    );

  const feedback = (
    <>
      {failures.length > 0 && (
        <Notice tone="danger" details={failures}>
          {t.chat.uploadFailed}
        </Notice>
      )}
      {clashes.length > 0 && (
        <Confirm
          title={t.knowledge.replaceTitle}
          text={t.knowledge.replaceText(clashes.map(({ file }) => file.name).join(", "))}
          action={t.knowledge.replace}
          onConfirm={settle}
          onClose={() => setClashes([])}
        >
          {clashes.map(({ file, paths }, index) => (
            <Field key={index} label={t.knowledge.replaces(file.name)}>
              <select name={String(index)}>
                {paths.map((path) => (
                  <option key={path} value={path}>
                    {path}
                  </option>
                ))}
                {!paths.includes(file.name) && <option value="">{t.knowledge.keepBoth}</option>}
              </select>
            </Field>
          ))}
        </Confirm>
      )}
    </>
  );
  return { busy: running > 0, add: (files: File[]) => void add(files), feedback };
}
