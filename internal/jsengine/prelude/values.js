// Values keep their digits on the way into a program and out of it.

const { parse: nativeParse, stringify: nativeStringify, rawJSON } = JSON;

/** A decimal with more digits than a JavaScript number holds. Arithmetic rounds it; passing it on does not. */
class Decimal extends Number {
  #digits;
  constructor(digits) {
    super(digits);
    this.#digits = digits;
  }
  toString() {
    return this.#digits;
  }
  toJSON() {
    return rawJSON(this.#digits);
  }
  [Symbol.toPrimitive](hint) {
    return hint === "string" ? this.#digits : this.valueOf();
  }
}

/** Holds one Decimal for each value, so that equal values are equal keys. */
const decimals = new Map();

/** Splits the text of a number into units and scale: 1.50 is 150 with the scale 2. It returns null for other text. */
function splitDecimal(text) {
  const match = /^([+-]?\d+)(?:\.(\d+))?(?:[eE]([+-]?\d{1,3}))?$/.exec(text);
  if (!match) return null;
  const [, whole, fraction = "", exponent = 0] = match;
  const units = BigInt(whole + fraction);
  const scale = fraction.length - exponent;
  return scale < 0 ? { units: units * 10n ** BigInt(-scale), scale: 0 } : { units, scale };
}

/** Writes a split number with no exponent and no zeros at its end. */
function joinDecimal({ units, scale }) {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const point = digits.length - scale;
  const fraction = digits.slice(point).replace(/0+$/, "");
  return (units < 0n ? "-" : "") + digits.slice(0, point) + (fraction && "." + fraction);
}

/** Returns a number where that loses nothing, and otherwise a BigInt or a Decimal. */
function exactNumber(text) {
  const number = Number(text);
  if (text.length < 16 && !text.includes("e") && !text.includes("E")) return number;
  const split = splitDecimal(text);
  const digits = split ? joinDecimal(split) : text;
  if (split && !digits.includes(".")) return Number.isSafeInteger(number) ? number : BigInt(digits);
  const rounded = splitDecimal(String(number));
  if (rounded && joinDecimal(rounded) === digits) return number;
  if (!decimals.has(digits)) decimals.set(digits, new Decimal(digits));
  return decimals.get(digits);
}

function parseExactly(text, reviver) {
  return nativeParse(text, function (key, value, context) {
    if (typeof value === "number" && context.source) value = exactNumber(context.source);
    return typeof reviver === "function" ? reviver.call(this, key, value, context) : value;
  });
}

JSON.parse = parseExactly;
Object.defineProperty(BigInt.prototype, "toJSON", {
  value() {
    return rawJSON(String(this));
  },
  writable: true,
  configurable: true,
});

function refusePromise() {
  throw new TypeError("a promise stands where its value is needed; put await before the call");
}
Object.defineProperty(Promise.prototype, "toJSON", { value: refusePromise });
Object.defineProperty(Promise.prototype, "toString", { value: refusePromise });

/** Keeps the objects that JSON would turn into {}. */
function keepContent(_key, value) {
  if (typeof value !== "object") return value;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return { message: value.message, status: value.status };
  return value;
}

/** Returns the JSON of a value that leaves the program. It refuses what JSON would change in silence. */
function encode(value) {
  const text = nativeStringify(value, (key, item) => {
    if (typeof item !== "number") return keepContent(key, item);
    if (!Number.isFinite(item)) throw new TypeError(`${key || "the value"} is ${item}, which is no number`);
    if (Math.abs(item) > Number.MAX_SAFE_INTEGER) {
      throw new RangeError(`${key || "the value"} is too large to be exact; write it as a BigInt, with n at its end`);
    }
    return item;
  });
  return text ?? "null";
}

/** Adds decimals exactly. Like SQL, it leaves out empty values. */
function sum(values) {
  let total = 0n;
  let scale = 0;
  for (const value of values) {
    if (value === null || value === "") continue;
    const item = splitDecimal(String(value));
    if (!item) throw new TypeError(`sum takes numbers such as 12.5 or "12.50", and got ${nativeStringify(value)}`);
    if (item.scale > scale) {
      total *= 10n ** BigInt(item.scale - scale);
      scale = item.scale;
    }
    total += item.units * 10n ** BigInt(scale - item.scale);
  }
  return exactNumber(joinDecimal({ units: total, scale }));
}

/** Rounds as a merchant does: by the decimal digits, and a half away from zero. toFixed makes 35.03 of 35.035. */
function round(value, digits = 0) {
  // Past 15 digits, a computed fraction has only the noise of binary arithmetic.
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  const exact = splitDecimal(isFraction ? value.toPrecision(15) : String(value));
  if (!exact) throw new TypeError(`round takes a number such as 12.5 or "12.50", and got ${value}`);
  if (!Number.isInteger(digits) || digits < 0) throw new RangeError("round takes 0 or more digits");
  if (exact.scale <= digits) return exactNumber(joinDecimal(exact));
  const divisor = 10n ** BigInt(exact.scale - digits);
  const half = (exact.units < 0n ? -divisor : divisor) / 2n;
  return exactNumber(joinDecimal({ units: (exact.units + half) / divisor, scale: digits }));
}

// The engine's own localeCompare goes by code points and ignores its options, so "adler" would follow "Zeh". This one
// goes by letters, then accents, then case, in every locale.
const LEVELS_OF_SENSITIVITY = { base: [0], accent: [0, 1], case: [0, 2], variant: [0, 1, 2] };
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d" };

function collationKey(text, level, numeric) {
  if (level === 0 && !numeric && !/[^ -~]/.test(text)) return text.toLowerCase(); // Most comparisons end here.
  let key = text.normalize("NFD");
  if (numeric) key = key.replace(/\d+/g, (digits) => digits.padStart(40, "0"));
  if (level === 1) return key.toLowerCase();
  key = key.replace(/[\u0300-\u036f]/g, "");
  if (level === 2) return key.replace(/./gsu, (letter) => (letter === letter.toLowerCase() ? "0" : "1"));
  return key.toLowerCase().replace(/[ßæœøłđ]/g, (letter) => PLAIN_LETTERS[letter]);
}

String.prototype.localeCompare = function (other, _locale, { sensitivity = "variant", numeric } = {}) {
  for (const level of LEVELS_OF_SENSITIVITY[sensitivity]) {
    const left = collationKey(String(this), level, numeric);
    const right = collationKey(String(other), level, numeric);
    if (left !== right) return left < right ? -1 : 1;
  }
  return 0;
};
