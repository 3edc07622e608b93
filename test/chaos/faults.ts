/** Each connection's `timeoutMs`. */
export const TIMEOUT_MS = 2000;

const WRITES_SPOILT_PERCENT = 30;
const READS_SPOILT_PERCENT = 4;
/** How many reads in a row fail in an outage: enough to outlast the retries of a few callers. */
const OUTAGE_READS = 9;

const reply = (status, body, headers) => ({ kind: "reply", status, body, headers });

/** The worst that an error can say: the credential and all that was sent. */
const echo = ({ headers, body }) => {
  const message = `Rejected ${headers.authorization} with ${JSON.stringify(body)}`;
  return { message, error: { code: "invalid_input", message } };
};

const BREAKDOWNS = {
  drop: { kind: "drop" },
  cut: { kind: "cut" },
  delay: { kind: "delay", ms: 150 },
  stall: { kind: "delay", ms: TIMEOUT_MS + 300 },
  500: reply(500, echo),
  502: reply(502, "<html>Bad Gateway</html>"),
};

/** "before" and "after" say whether the fault strikes before or after the provider has acted. */
const FAULTS = {
  ...Object.fromEntries(
    Object.entries(BREAKDOWNS).flatMap(([name, fault]) => [
      [`${name} before`, fault],
      [`${name} after`, { ...fault, apply: true }],
    ]),
  ),
  refuse: reply(400, echo),
  throttle: reply(429, { message: "Too Many Attempts." }, { "retry-after": "1" }),
};

const KILLS = { "kill before": { kind: "drop" }, "kill after": { kind: "drop", apply: true } };

export const FAULT_NAMES = [
  ...[...Object.keys(FAULTS), "outage"].map((name) => `read: ${name}`),
  ...[...Object.keys(FAULTS), ...Object.keys(KILLS)].map((name) => `write: ${name}`),
];

/** Decides what happens to each request that reaches a simulator. */
export class Saboteur {
  fired = {};
  active = true;
  #dice;
  #decks;
  #outages = new Map();
  #ambush;

  constructor(dice) {
    this.#dice = dice;
    this.#decks = {
      read: dice.deck([...Object.keys(FAULTS), "outage"]),
      write: dice.deck(Object.keys(FAULTS)),
    };
  }

  /** Has `kill` called while the next write that `suits` is between Stackhand and its reply. */
  ambush(name, suits, kill) {
    this.#ambush = { name, suits, kill };
  }

  choose(provider, request) {
    const { mutating } = request;
    if (!this.active) return {};
    const name = mutating ? this.#forWrite(request) : this.#forRead(provider);
    if (!name) return {};
    const label = `${mutating ? "write" : "read"}: ${name}`;
    this.fired[label] = (this.fired[label] ?? 0) + 1;
    return { name, fault: FAULTS[name] ?? KILLS[name] ?? reply(503, { message: "Unavailable" }) };
  }

  #forWrite(request) {
    if (!this.#ambush?.suits(request))
      return this.#dice.percent(WRITES_SPOILT_PERCENT) && this.#decks.write();
    const { name, kill } = this.#ambush;
    this.#ambush = undefined;
    kill();
    return name;
  }

  #forRead(provider) {
    const left = this.#outages.get(provider) ?? 0;
    if (left > 0) {
      this.#outages.set(provider, left - 1);
      return "outage";
    }
    const name = this.#dice.percent(READS_SPOILT_PERCENT) && this.#decks.read();
    if (name === "outage") this.#outages.set(provider, OUTAGE_READS);
    return name;
  }
}
