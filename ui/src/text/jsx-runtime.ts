// React's JSX runtime, with one addition: each text is shown with its invisible characters spelled out.
// No page has to remember that, so none can forget it. Values of fields, and what Copy copies, stay as they are.
import type { ElementType, Key } from "react";
import * as react from "react/jsx-runtime";
import { unmasked } from "../components/text";

export const Fragment = react.Fragment;

function revealed(children: unknown): unknown {
  if (typeof children === "string") return unmasked(children);
  return Array.isArray(children) ? children.map(revealed) : children;
}

const revealing = (make: typeof react.jsx) => (type: ElementType, props: { children?: unknown }, key?: Key) =>
  make(type, props.children ? { ...props, children: revealed(props.children) } : props, key);

export const jsx = revealing(react.jsx);
export const jsxs = revealing(react.jsxs);
