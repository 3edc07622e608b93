import { startCoolify } from "../sandbox/coolify/index.ts";
import { stackhand } from "./commands.ts";
import { report, timed } from "./report.ts";
import { using } from "./server.ts";

const SIZES = [200_000, 2_000_000];
const ROUNDS = 3;
/** Each is the start of something that the redactor, the escape filter or `match` has to follow. */
const UNITS = [
  ...[
    "a",
    "://a:",
    "token=",
    'secret:"',
    "eyJaaaaaaaaa-",
    "-----BEGIN PRIVATE KEY-----",
    "Bearer aaaa ",
    "1|",
  ],
  ...["curl -u 'a:", 'mysql -p"', "x-", "*", " ", "\u001b[", ";", ";a", "1;"],
  ...["key=a ", "pw ", "pass>", "cookie:", "a:b@", "AUTH ", "-----END PRIVATE KEY-----", "ghs_1_", "xoxb-"],
];
const MATCH = Array.from({ length: 40 }, (_, index) => `${"a".repeat(index + 1)}b`).join("|");

export async function measure(home: string) {
  const coolify = await startCoolify({ seedData: "empty", record: false });
  const app = coolify.addApplication({ name: "shop", env: { API_KEY: `${"a".repeat(50_000)}b` } });
  const command = stackhand(home, { COOLIFY_URL: coolify.url, COOLIFY_TOKEN: coolify.token });
  try {
    const figures = await using(command, async (server) => {
      const time = async (unit, size) => {
        app.sim.logs = [`\u001b]${unit.repeat(size / unit.length)}é`];
        const times = [];
        for (let round = 0; round < ROUNDS; round++)
          times.push(await timed(() => server.call("logs", { target: "shop", match: MATCH })));
        return Math.min(...times);
      };
      const rows = [];
      for (const unit of UNITS)
        rows.push({ unit, short: await time(unit, SIZES[0]), long: await time(unit, SIZES[1]) });
      return rows;
    });
    const growth = Math.max(...figures.map(({ short, long }) => long / short));
    report("a hostile log of 2 MB against 0.2 MB, the worst growth, times", growth, { most: 15 });
    report("the slowest log of 2 MB, ms", Math.max(...figures.map(({ long }) => long)));
  } finally {
    await coolify.close();
  }
}
