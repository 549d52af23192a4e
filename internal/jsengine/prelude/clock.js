// A program must do the same each time that it is replayed, on any machine. So its clock stands still, its time zone
// is the run's, and its random numbers come from a seed.

const NativeDate = Date;
const nativeParseDate = Date.parse;
const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

let now = 0;
/** Pairs of the moment at which an offset from UTC begins and that offset, in milliseconds and in order. */
let offsets = [[0, 0]];

function offsetAt(moment) {
  let low = 0;
  for (let high = offsets.length; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if (offsets[middle][0] <= moment) low = middle;
    else high = middle;
  }
  return offsets[low][1];
}

/** Returns a date whose UTC fields are what a clock on the wall shows. */
function wallClock(date) {
  return new NativeDate(date.getTime() + offsetAt(date.getTime()));
}

/** Undoes wallClock. An hour that is skipped or repeated takes the offset from before the change. */
function fromWallClock(wall) {
  const before = offsetAt(wall - DAY);
  const after = offsetAt(wall + DAY);
  const changed = offsetAt(wall - before) !== before && offsetAt(wall - after) === after;
  return wall - (changed ? after : before);
}

function parseDate(value) {
  const text = String(value).trim();
  if (/^\d{1,2}[./-]\d{1,2}[./-]\d{2,4}\b/.test(text)) {
    throw new RangeError(`the order of day and month in "${text}" is not known; split it, and write it as YYYY-MM-DD`);
  }
  const namesZone = /(Z|UTC|GMT|GMT[+-]\d{4}.*|:\d\d(\.\d+)? ?[+-]\d\d(:?\d\d)?)$/.test(text);
  if (namesZone || /^\d{4}(-\d\d){0,2}$/.test(text)) return nativeParseDate(text);
  const isISO = /^\d{4}-\d\d-\d\d[T ]\d/.test(text);
  return fromWallClock(nativeParseDate(isISO ? text.replace(" ", "T") + "Z" : text + " UTC"));
}

function momentOf(parts) {
  if (parts.length === 0) return now;
  if (parts.length > 1) return fromWallClock(NativeDate.UTC(...parts));
  return typeof parts[0] === "string" ? parseDate(parts[0]) : parts[0];
}

globalThis.Date = NativeDate.prototype.constructor = new Proxy(NativeDate, {
  construct: (target, parts, subclass) => Reflect.construct(target, [momentOf(parts)], subclass),
  apply: () => new NativeDate(now).toString(),
});
NativeDate.now = () => now;
NativeDate.parse = (text) => parseDate(text);

for (const field of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
  NativeDate.prototype["get" + field] = function () {
    return wallClock(this)["getUTC" + field]();
  };
  if (field === "Day") continue;
  NativeDate.prototype["set" + field] = function (...parts) {
    return this.setTime(fromWallClock(wallClock(this)["setUTC" + field](...parts)));
  };
}

Object.assign(NativeDate.prototype, {
  getTimezoneOffset() {
    return 0 - offsetAt(this.getTime()) / MINUTE;
  },
  toDateString() {
    const [weekday, day, month, year] = wallClock(this).toUTCString().split(/,? /);
    return year ? `${weekday} ${month} ${day} ${year}` : "Invalid Date";
  },
  toTimeString() {
    if (Number.isNaN(this.getTime())) return "Invalid Date";
    const offset = offsetAt(this.getTime());
    const zone = new NativeDate(Math.abs(offset)).toISOString().slice(11, 16).replace(":", "");
    return `${wallClock(this).toISOString().slice(11, 19)} GMT${offset < 0 ? "-" : "+"}${zone}`;
  },
  toString() {
    return Number.isNaN(this.getTime()) ? "Invalid Date" : `${this.toDateString()} ${this.toTimeString()}`;
  },
});

// The engine's own versions ignore the locale, and so would put wrong text into a mail.
function refuseLocale() {
  throw new TypeError("there is no Intl or toLocaleString; use toFixed, toISOString, padStart and replace");
}
for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
  NativeDate.prototype[name] = refuseLocale;
}
Number.prototype.toLocaleString = BigInt.prototype.toLocaleString = refuseLocale;
globalThis.Intl = { NumberFormat: refuseLocale, DateTimeFormat: refuseLocale };

for (const name of ["WeakRef", "FinalizationRegistry", "SharedArrayBuffer", "Atomics", "performance"]) {
  delete globalThis[name];
}
delete NativeDate.prototype.getYear;
delete NativeDate.prototype.setYear;

/** Sets the clock, and seeds Math.random with four 32-bit numbers, for Marsaglia's xorshift128. */
function fixWorld(start) {
  ({ now, offsets } = start);
  let [x, y, z, w] = start.seed;
  Math.random = () => {
    const t = x ^ (x << 11);
    [x, y, z] = [y, z, w];
    w = w ^ (w >>> 19) ^ t ^ (t >>> 8);
    return (w >>> 0) / 2 ** 32;
  };
}
