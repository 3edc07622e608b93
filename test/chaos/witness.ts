import pLimit from "p-limit";

export const ATTEMPT_HEADER = "x-chaos-attempt";
/** A deployment may finish while any other write is being handled. */
const MOVED_BY_TIME = /\/finished$/;

/** Keeps the upstreams' own record: each write that reached one, and each value that a cell has had. */
export class Witness {
  writes = [];
  /** By cell, `{at, value}` in order. */
  history = {};
  secrets = new Set();
  #clock = 0;
  #providers = new Map();
  #byRequest = new WeakMap();
  #awaited = new Map();

  /** Times in the record only say what came before what. */
  now() {
    return ++this.#clock;
  }

  watch(providers) {
    for (const [name, { cells, secrets, pause, refresh }] of Object.entries(providers)) {
      this.#providers.set(name, { cells, secrets, pause, refresh, last: new Map(), inTurn: pLimit(1) });
      this.#look(name);
    }
  }

  serverOptions(provider, saboteur) {
    return {
      record: false,
      chooseFault: (request) => {
        this.#awaited.get(request.headers[ATTEMPT_HEADER])?.();
        const { name, fault } = saboteur.choose(provider, request);
        if (request.mutating) this.#note(provider, request, name);
        return fault;
      },
      around: (request, run, abandoned) =>
        request.mutating ? this.#observe(this.#byRequest.get(request), run, abandoned) : undefined,
    };
  }

  /** Resolves at the next request that this attempt causes. */
  hearsOf(attempt) {
    return new Promise((resolve) => this.#awaited.set(attempt, resolve));
  }

  /** Notes what background work has done by now. */
  async catchUp(provider) {
    await this.#providers.get(provider).inTurn(() => this.#look(provider));
  }

  #note(provider, request, fault) {
    const { method, path, query, body, headers } = request;
    // A JSON-RPC message has a new id each time.
    const content = body?.jsonrpc ? [body.params.name, body.params.arguments] : body;
    const write = {
      at: this.now(),
      provider,
      attempt: headers[ATTEMPT_HEADER],
      request: `${method} ${path} ${JSON.stringify([query, content])}`,
      ifMatch: headers["if-match"],
      fault,
      effects: [],
    };
    this.writes.push(write);
    this.#byRequest.set(request, write);
  }

  /** One write at a time and no background work meanwhile, so that whatever differs afterwards is its doing. */
  #observe(write, run, abandoned) {
    const { inTurn, pause, refresh } = this.#providers.get(write.provider);
    return inTurn(async () => {
      const resume = pause?.();
      this.#look(write.provider);
      const answer = await run();
      await refresh?.();
      write.effects = this.#look(write.provider).filter(({ cell }) => !MOVED_BY_TIME.test(cell));
      resume?.();
      Object.assign(write, { landedAt: this.now(), late: abandoned(), status: answer.reply.status });
      return answer;
    });
  }

  #look(name) {
    const provider = this.#providers.get(name);
    const present = new Map(provider.cells());
    const effects = [];
    for (const key of new Set([...provider.last.keys(), ...present.keys()])) {
      const [before, after] = [provider.last.get(key), present.get(key)];
      if (before === after) continue;
      const cell = `${name}/${key}`;
      effects.push({ cell, before, after });
      this.history[cell] ??= [];
      this.history[cell].push({ at: this.now(), value: after });
      if (/(SECRET|KEY)$/.test(cell) && after) this.secrets.add(after);
    }
    provider.last = present;
    for (const secret of provider.secrets()) this.secrets.add(secret);
    return effects;
  }
}
