import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "libsql";
import { startDemo } from "../sandbox/demo.ts";
import { onDemo } from "./demo.ts";
import { median, report, timed } from "./report.ts";
import { startServer, using } from "./server.ts";

const SIZES = [100, 100_000];
const TARGETS = 100;
const WARM_UP = 30;
const ROUNDS = 150;

export async function measure(home: string) {
  const demo = await startDemo();
  const ref = `apps/application/${demo.simulators.coolify.application("shop").uuid}`;
  let count = 0;
  const write = (server) => server.call("set_env", { targets: [ref], set: { PORT: String(++count) } });
  const calls = {
    "a write": ({ all }) => write(all),
    changes: ({ all }) => all.call("changes", {}),
    "changes of one target": ({ all }) => all.call("changes", { target: ref }),
    "changes that a restricted caller may see": ({ narrowed }) => narrowed.call("changes", {}),
  };

  const journals = [];
  try {
    for (const size of SIZES) {
      const folder = join(home, String(size));
      mkdirSync(folder);
      const command = onDemo(folder, demo);
      await using(command, write);
      fill(join(command.env.STACKHAND_DATA_DIR, "journal.db"), size);
      const narrowed = await startServer({ ...command, args: ["mcp", "--connection", "apps"] });
      journals.push({ all: await startServer(command), narrowed });
      const { total } = JSON.parse(await journals.at(-1).all.call("changes", {}));
      if (total !== size) throw new Error(`The journal holds ${total} changes, not ${size}.`);
    }
    for (const [name, call] of Object.entries(calls)) {
      // In turns, so that whatever else the machine does weighs on both alike.
      const times = journals.map(() => []);
      for (let round = 0; round < WARM_UP + ROUNDS; round++) {
        for (const [index, journal] of journals.entries())
          times[index].push(await timed(() => call(journal)));
      }
      const [short, long] = times.map((each) => median(each.slice(WARM_UP)));
      const both = `${short.toFixed(1)} to ${long.toFixed(1)} ms`;
      report(`100 to 100,000 changes, ${name}: ${both}, times`, long / short, { most: 1.2 });
    }
  } finally {
    await Promise.all(journals.flatMap(({ all, narrowed }) => [all.stop(), narrowed.stop()]));
    await demo.close();
  }
}

/** Copies the one real change. The copies are spread over many targets, and every other one is on another connection. */
function fill(path: string, size: number): void {
  const sqlite = new Sqlite(path);
  sqlite.exec(`
    create temp table copies as
      with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${size - 1})
      select n, 'chg_' || lower(hex(randomblob(8))) as copy, ref, changes.*
      from numbers, changes join change_targets on change_id = id;
    insert into changes (id, caller, created_at, phase, lease_until, version, footprint, record)
      select copy, caller, created_at - n * 60000, phase, 0, version,
        iif(n % 2, replace(footprint, 'apps', 'other'), footprint), record
      from copies order by n desc;
    insert into change_targets (ref, change_id, changed_at)
      select iif(n % ${TARGETS}, ref || (n % ${TARGETS}), ref), copy, created_at - n * 60000 from copies;
    pragma wal_checkpoint(truncate);
  `);
  sqlite.close();
}
