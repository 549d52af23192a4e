import { useLayoutEffect, useRef, useState } from "react";

const slack = 24;

/** Keeps the end of growing content in view, until the reader scrolls up or opens something. */
export function useFollowEnd() {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const [atEnd, setAtEnd] = useState(true);

  useLayoutEffect(() => {
    const [frame, inner] = [scroller.current, content.current];
    if (!frame || !inner) return;
    let top = 0;
    const measure = () => {
      const reached = frame.scrollHeight - frame.scrollTop - frame.clientHeight < slack;
      if (reached || frame.scrollTop < top) following.current = reached;
      top = frame.scrollTop;
      setAtEnd(following.current);
    };
    const resized = new ResizeObserver(() => {
      if (following.current) frame.scrollTop = frame.scrollHeight;
      measure();
    });
    resized.observe(inner);
    resized.observe(frame);
    const listening = new AbortController();
    frame.addEventListener("scroll", measure, listening);
    inner.addEventListener(
      "click",
      ({ target }) => {
        if ((target as Element).closest("[aria-expanded=false], .more")) following.current = false;
      },
      listening,
    );
    return () => {
      resized.disconnect();
      listening.abort();
    };
  }, []);

  const toEnd = () => {
    following.current = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  return { scroller, content, atEnd, toEnd };
}
