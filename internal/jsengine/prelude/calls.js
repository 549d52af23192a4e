// A program's calls wait here until the host takes them, and get their results in the order in which they were made.

/** The calls that the host has not seen yet, and those whose results it owes. */
let made = [];
let sent = [];
/** The JSON of the program's value, or what it threw. */
let returned;
let thrown;

/** The engine adds promise, reason and handled (0 or 1) to this list for each rejection. */
const rejections = [];
const unhandled = new Map();

// While the host looks ahead, a write's result is pending: a stand-in with every field. Reading a field may steer the
// program, which nothing can observe. So from then on a call is trusted only if it holds no stand-in and comes from a
// place whose last call was pending too, as in the next round of a loop.
const PENDING = "\uE000pending\uE000";
const pendingPlaces = new Set();
let pendingWasRead = false;
const pending = new Proxy(() => {}, {
  get(_target, key) {
    if (key === "then") return undefined;
    pendingWasRead = true;
    return key === Symbol.toPrimitive || key === "toJSON" ? () => PENDING : pending;
  },
  apply: () => pending,
});

function call(kind, name, input) {
  const error = new Error(); // Its stack has the line of the call.
  const json = encode(input);
  const guessed = pendingWasRead && (json.includes(PENDING) || !pendingPlaces.has(placeOf(error)));
  const { promise, resolve, reject } = Promise.withResolvers();
  const head = nativeStringify({ kind, name, line: lineOf(error), guessed });
  made.push({ text: `${head.slice(0, -1)},"input":${json}}`, error, resolve, reject });
  return promise;
}

function placeOf(error) {
  return String(error.stack.match(/<input>:\d+:\d+/g));
}

function lineOf(error) {
  const stack = typeof error?.stack === "string" ? error.stack : "";
  const at = stack.indexOf("<input>:");
  return at < 0 ? 0 : parseInt(stack.slice(at + "<input>:".length));
}

function failureOf(error) {
  const message = error instanceof Error ? `${error.name}: ${error.message}` : nativeStringify(error, keepContent);
  return { message: String(message), line: lineOf(error) };
}

/** Any name is a call, which the host may refuse. So a replay does not depend on which tools there are now. */
const tools = new Proxy(
  {},
  {
    get(_target, name) {
      if (typeof name !== "string" || name === "then" || name === "toJSON") return undefined;
      return (input = {}) => call("tool", name, input);
    },
  },
);

Object.assign(globalThis, {
  tools,
  sum,
  round,
  chart,
  save: (name, data) => call("save", String(name), data),
  result: (id) => call("result", String(id), null),
  console: { log: print, info: print, warn: print, error: print, debug: print, table: print },
});

/** Awaits the promises in a value, so that a call which was returned without await still gives its result. */
async function settled(value, seen = new Set()) {
  value = await value;
  if (typeof value !== "object" || value === null || seen.has(value)) return value;
  seen.add(value);
  for (const [key, item] of Object.entries(value)) {
    if (typeof item !== "object" || item === null) continue;
    const final = await settled(item, seen);
    if (final !== item) value[key] = final;
  }
  return value;
}

function encodeReturned(value) {
  try {
    return encode(value);
  } catch (error) {
    throw new TypeError("it ran to its end, but its value cannot be returned: " + error.message);
  }
}

async function run({ code, globals, only_parse }) {
  try {
    const program = (0, eval)(`(async function () {${code}\n})`);
    Object.assign(globalThis, globals);
    const value = only_parse ? null : await program();
    try {
      returned = encode(value);
    } catch {
      returned = encodeReturned(await settled(value));
    }
  } catch (error) {
    thrown = { error };
  }
}

/** A file that is no clear table has rows_error in place of rows. Whoever asks for its rows is told why. */
function explainMissingRows(value) {
  if (typeof value?.rows_error !== "string" || "rows" in value) return value;
  return Object.defineProperty(value, "rows", {
    get() {
      throw new Error(value.rows_error);
    },
  });
}

function deliver({ resolve, reject, error }, result) {
  if (result.pending) {
    pendingPlaces.add(placeOf(error));
    resolve(pending);
  } else if (result.status) {
    reject(Object.assign(error, { name: "CallError", message: result.message, status: result.status }));
  } else {
    resolve(explainMissingRows(result.value ?? null));
  }
}

function ending() {
  const [lost] = unhandled.values();
  if (unhandled.size > 0) thrown ??= { error: lost };
  if (returned === undefined) thrown ??= { error: new Error("the program waits for a promise that nothing settles") };
  const head = nativeStringify({ failure: thrown && failureOf(thrown.error), log, charts });
  return `{"end":${head.slice(0, -1)},"value":${thrown ? "null" : returned}}}`;
}

const host = {
  rejections,
  /** The host sets these before it calls receive. */
  message: "",
  hasLongNumbers: 0,

  receive() {
    const { start, results } = (host.hasLongNumbers ? parseExactly : nativeParse)(host.message);
    host.message = "";
    if (start) {
      fixWorld(start);
      run(start);
    }
    sent.forEach((waiting, i) => deliver(waiting, results[i]));
  },

  /** Returns the next step, once all that can run has run. A program that has thrown starts no more calls. */
  step() {
    for (let i = 0; i < rejections.length; i += 3) {
      if (rejections[i + 2]) unhandled.delete(rejections[i]);
      else unhandled.set(rejections[i], rejections[i + 1]);
    }
    rejections.length = 0;
    [sent, made] = [made, []];
    if (thrown || sent.length === 0) return ending();
    return `{"calls":[${sent.map((waiting) => waiting.text).join(",")}]}`;
  },
};
