import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Caller } from "./caller.ts";
import { Dice } from "./dice.ts";
import { Saboteur, TIMEOUT_MS } from "./faults.ts";
import { startProviders } from "./providers.ts";
import { Replicas } from "./replicas.ts";
import { STORES, withStore } from "./stores.ts";
import { ATTEMPT_HEADER, Witness } from "./witness.ts";

const CAPABILITIES = ["read", ...Array(6).fill("write"), ...Array(13).fill("full")];
const KILLS = ["kill before", "kill after", "at once"];

/**
 * Runs until `calls` calls were made, `seconds` have passed or the record so far `isEnough`, and returns the record.
 * The seed fixes each caller's draws and the order of the faults. How they interleave is up to the machine.
 */
export async function runChaos(options) {
  const folder = mkdtempSync(join(tmpdir(), "stackhand-chaos-"));
  const cleanUps = [() => rmSync(folder, { recursive: true, force: true })];
  try {
    return await runIn({ folder, atEnd: (cleanUp) => cleanUps.unshift(cleanUp) }, options);
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

async function runIn(place, { seed, store: storeName, calls, seconds, callsPerKill, isEnough, onProgress }) {
  const diceFor = (use) => new Dice(`${seed} ${use}`);
  const [witness, saboteur] = [new Witness(), new Saboteur(diceFor("faults"))];
  const optionsFor = (name) => witness.serverOptions(name, saboteur);
  const providers = await startProviders({ ...place, dice: diceFor("providers") }, optionsFor);
  witness.watch(providers);
  const connections = { frozen: providers.prod.frozen.connection };
  for (const [name, { connection }] of Object.entries(providers)) connections[name] = connection;
  const store = await STORES[storeName]({ ...place, dice: diceFor("store") });
  const replicas = new Replicas(place.folder, connections, store);
  place.atEnd(() => replicas.stop());

  const nextKill = diceFor("kills").deck(KILLS);
  function scheduleKill() {
    const [moment, kill] = [nextKill(), () => replicas.killNext()];
    if (moment === "at once") kill();
    else saboteur.ambush(moment, ({ headers }) => replicas.isDoomed(headers[ATTEMPT_HEADER]), kill);
  }

  let ids = 0;
  const run = {
    replicas,
    witness,
    providers,
    calls: [],
    changes: [],
    plans: [],
    unheard: [],
    nextId: () => ++ids,
    record(intent) {
      const call = { id: run.calls.length + 1, at: witness.now(), ...intent };
      run.calls.push(call);
      if (saboteur.active && call.id % callsPerKill === 0) scheduleKill();
      if (saboteur.active) onProgress?.(call.id);
      return call;
    },
  };

  const soFar = () => ({
    made: run.calls.length,
    calls: run.calls,
    writes: witness.writes,
    routes: replicas.routes,
    history: witness.history,
    fired: saboteur.fired,
    kills: replicas.kills,
    troubles: replicas.troubles,
  });

  const keys = await withStore(store, makeKeys);
  await replicas.start();
  const callers = keys.map((key) => new Caller(run, diceFor(key.name), key));
  const deadline = Date.now() + seconds * 1000;
  const goesOn = () =>
    run.calls.length < calls &&
    Date.now() < deadline &&
    replicas.troubles.length === 0 &&
    !isEnough?.(soFar());
  await Promise.all(
    callers.map(async (caller) => {
      while (goesOn()) await caller.act();
    }),
  );
  const made = run.calls.length;

  saboteur.active = false;
  const unheard = await Promise.all(run.unheard);
  // Stalled requests land.
  await sleep(TIMEOUT_MS + 500);
  await askAboutOpenChanges(run, callers);
  await replicas.stop();

  const tokens = Object.values(connections).flatMap(({ token }) => token ?? []);
  return {
    ...soFar(),
    made,
    journal: await withStore(store, (opened) => readJournal(opened, keys)),
    secrets: [...witness.secrets, ...tokens, ...(store.secrets ?? []), ...keys.map(({ key }) => key)],
    texts: [
      { place: "the log", text: replicas.log },
      { place: "an answer that nobody waited for", text: JSON.stringify(unheard) },
      ...store.files(),
    ],
  };
}

async function makeKeys(store) {
  const keys = [];
  for (const [index, capability] of CAPABILITIES.entries())
    keys.push(await store.keys.create(`${capability}-${index}`, { capability }));
  return keys;
}

/** With the faults over, every change that was left in doubt gets a last word. */
async function askAboutOpenChanges({ calls }, callers) {
  const answers = calls.flatMap((call) => call.answers).sort((a, b) => a.at - b.at);
  const lastWords = new Map(answers.map(({ result }) => [result.change, result]));
  const open = [...lastWords.values()].filter(({ change, outcome, next }) => {
    return change && outcome !== "planned" && next?.[0]?.tool === "changes";
  });
  await Promise.all(
    callers.map(async (caller) => {
      while (open.length > 0) await caller.follow(open.pop().change);
    }),
  );
}

async function readJournal({ journal }, keys) {
  const names = new Map(keys.map(({ id, name }) => [`key:${id}`, name]));
  return (await journal.list({}, await journal.count({}))).map(
    ({ id, caller, requestId, resumes, steps }) => ({
      id,
      caller: names.get(caller),
      requestId,
      resumes,
      steps: steps.map(({ connection, operation, progress, verdict, sealed }) => {
        const { sentAt } = journal.sealer.open(sealed);
        return { connection, operation, progress, outcome: verdict?.outcome, sentAt };
      }),
    }),
  );
}
