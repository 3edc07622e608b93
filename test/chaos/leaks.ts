/** The end of a secret, since a key's start is shown on purpose. No text has this many of its characters by chance. */
const TELLING = 14;
const HASH_MASK = 0xff_ff_ff;

/** It depends on the last four characters only, so it can roll over a text. */
const roll = (hash, code) => ((hash << 6) ^ code) & HASH_MASK;

function formsOf(secret) {
  const bytes = Buffer.from(secret);
  // What base64 makes of a value depends on where in the encoded text it starts.
  const base64 = [0, 1, 2].map((skip) => bytes.subarray(skip).toString("base64").slice(0, -4));
  return [secret, encodeURIComponent(secret), bytes.toString("hex"), ...base64];
}

/** Gives a function that finds the secrets in a text, in one pass however many there are. */
export function leakFinder(secrets) {
  const ends = new Map(
    secrets.flatMap((secret) => formsOf(secret).map((form) => [form.slice(-TELLING), secret])),
  );
  const likely = new Uint8Array(HASH_MASK + 1);
  for (const end of ends.keys()) likely[Buffer.from(end).reduce(roll, 0)] = 1;

  return (text) => {
    const found = new Map();
    for (let index = 0, hash = 0; index < text.length; index++) {
      hash = roll(hash, text.charCodeAt(index));
      const secret = likely[hash] && ends.get(text.slice(index + 1 - TELLING, index + 1));
      if (secret) found.set(secret, text.slice(Math.max(0, index - 200), index + 40));
    }
    return [...found].map(([secret, context]) => ({ secret, context }));
  };
}
