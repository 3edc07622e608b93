import Big from "big.js";
import { expect, test } from "vitest";
import { filesIn } from "./support/gateway.ts";
import { query } from "./support/postgres.ts";
import { cliJson } from "./support/program.ts";
import { configure } from "./support/stack.ts";
import { aChange, onEachDatabase, openStore } from "./support/stores.ts";
import { atTerminal, hasPseudoTerminal } from "./support/terminal.ts";

const HOUR_MS = 60 * 60_000;
const PRUNE = ["store", "prune", "--older-than", "2h"];

onEachDatabase(({ emptyPlace }) => {
  async function setUp() {
    const place = await emptyPlace();
    const env = configure(
      {},
      { env: { STACKHAND_DATA_DIR: place.dataDir, STACKHAND_DATABASE_URL: place.databaseUrl } },
    );
    const { journal, sealer } = await openStore(place);
    const aStep = (more) => ({
      connection: "prod",
      operation: "hetzner.create_server",
      target: "prod/server/1",
      progress: "sent",
      sealed: sealer.seal({ password: "old" }),
      ...more,
    });
    const add = async (id, hours, more, charges) => {
      const createdAt = Date.now() - hours * HOUR_MS;
      const change = aChange(id, { createdAt, phase: "closed", steps: [aStep()], ...more });
      await journal.insert(change, charges);
      return change;
    };
    const ids = async () => (await journal.list({}, 100)).map(({ id }) => id).sort();
    return { ...place, env, journal, aStep, add, ids };
  }

  test("takes what is old and over, keeps what is needed, and leaves the counts right", async () => {
    const { env, journal, add, ids } = await setUp();
    await add("old", 3);
    await add("expired_plan", 25, { phase: "planned" });
    await add("undone_long_ago", 5, { undoneBy: "old_undo" });
    await add("old_undo", 4, { undoes: "undone_long_ago" });

    await add("new", 1);
    await add("open", 3, { phase: "open" });
    await add("waiting_plan", 3, { phase: "planned", undoes: "to_be_undone" });
    await add("to_be_undone", 4);
    await add("resumed", 5, { undoneBy: "resumed:resume" });
    await add("resume", 4, { resumes: "resumed", undoneBy: "new_undo" });
    await add("new_undo", 1, { undoes: "resume" });

    const counts = { pruned: 4, kept: 5 };
    expect(await cliJson(PRUNE, env)).toMatchObject({ outcome: "planned", data: counts });
    expect(await ids()).toHaveLength(11);
    expect(await cliJson([...PRUNE, "--yes"], env)).toMatchObject({ outcome: "ok", data: counts });
    expect(await ids()).toEqual([
      "new",
      "new_undo",
      "open",
      "resume",
      "resumed",
      "to_be_undone",
      "waiting_plan",
    ]);
    expect([await journal.count({}), await journal.count({ target: "prod/server/1" })]).toEqual([7, 7]);
  });

  test("neither frees spend that was used, nor uses what was not", async () => {
    const { env, journal, aStep, add, ids } = await setUp();
    const price = { items: [{ item: "server", monthly: { net: "4", gross: "5" } }] };
    const steps = [aStep({ price }), aStep({ price, progress: "skipped" })];
    await add("half_sent", 3, { steps }, [{ account: "connection:prod", amount: Big(10), limit: 10 }]);
    const spent = async () => String(await journal.spend((spending) => spending.spent("connection:prod")));
    expect(await spent()).toBe("5");
    await cliJson([...PRUNE, "--yes"], env);
    expect([await ids(), await spent()]).toEqual([[], "5"]);
  });

  test("leaves no version of a sealed step in the files, while another process has them open", async () => {
    const { env, dataDir, databaseUrl, journal, aStep, add } = await setUp();
    const change = await add("old", 3);
    await add("new", 1);
    const versions = [change.steps[0].sealed];
    change.steps = [aStep({ title: "a longer row, which goes elsewhere" })];
    versions.push(change.steps[0].sealed);
    await journal.update(change);
    const bytes = async () => {
      if (!databaseUrl) return filesIn(dataDir);
      await query(databaseUrl, "checkpoint");
      const [{ file }] = await query(
        databaseUrl,
        "select pg_read_binary_file(pg_relation_filepath('changes')) as file",
      );
      return file.toString("latin1");
    };
    const found = () => bytes().then((all) => versions.filter((sealed) => all.includes(sealed)));
    expect(await found()).toEqual(versions);
    await cliJson([...PRUNE, "--yes"], env);
    expect(await found()).toEqual([]);
  });

  test.runIf(hasPseudoTerminal)("asks a person at a terminal", async () => {
    const { env, add, ids } = await setUp();
    await add("old", 3);
    const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
    await atTerminal(PRUNE, given, ["Continue?", "y"]);
    expect(await ids()).toEqual([]);
  });
});
