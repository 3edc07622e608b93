import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startDemo } from "../sandbox/demo.ts";
import { onDemo } from "./demo.ts";
import { FIFTY_NAMES } from "./names.ts";
import { report } from "./report.ts";
import { using } from "./server.ts";

const FIVE_APPS = ["shop", "api", "worker", "blog", "docs"];

/** Each job gets fresh demo data. `call` throws unless the outcome is `ok` or `planned`. */
const JOBS = {
  async "explain a 502"(call, { coolify }) {
    coolify.database("shop-db").status = "exited";
    coolify.application("api").status = "running:unhealthy";
    const { data } = await call("diagnose", { target: "api.example.com" });
    if (data.findings.rows[0][0] !== "database") throw new Error("diagnose missed the database.");
  },
  "deploy and verify": (call) => call("deploy", { targets: ["shop"] }),
  "rotate a variable on five apps": (call) =>
    call("set_env", { targets: FIVE_APPS, set: { SIGNING_KEY: "{{generate}}" }, redeploy: true }),
  async "monthly cost and waste, 50 servers"(call, { hetzner }) {
    for (const [index, name] of FIFTY_NAMES.slice(hetzner.project.servers.length).entries()) {
      hetzner.addServer({
        name,
        status: index % 10 === 0 ? "off" : "running",
        labels: { env: "production" },
      });
    }
    await call("report", { topic: "cost" });
    await call("report", { topic: "unused" });
  },
  async "provision, DNS and deploy"(call) {
    const run = async (operation, args) => {
      const { outcome, change, confirm } = await call("write_operation", { operation, args });
      if (outcome === "planned") await call("apply", { change, confirm });
    };
    await run("stack.provision_server", { name: "web-3", server_type: "cx23", location: "fsn1" });
    await run("stack.launch_app", {
      name: "forum",
      image: "nginx:1.27",
      server: "web-3",
      domain: "forum.example.com",
    });
  },
  async "undo a change"(call, _, uncounted) {
    const { change } = await uncounted("set_env", {
      targets: ["api"],
      set: { LOG_LEVEL: "debug" },
      redeploy: true,
    });
    await call("undo", { change });
  },
};

export async function measure(home: string) {
  for (const [name, job] of Object.entries(JOBS)) {
    const demo = await startDemo();
    const results = [];
    try {
      await using(onDemo(home, demo), ({ call }) => {
        const uncounted = async (tool, args) => JSON.parse(await call(tool, args));
        const counted = async (tool, args) => {
          const result = await uncounted(tool, args);
          if (result.outcome === "accepted") throw new Error(`${tool} did not finish: ${result.message}`);
          results.push(JSON.stringify(result));
          return result;
        };
        return job(counted, demo.simulators, uncounted);
      });
    } finally {
      await demo.close();
    }
    report(`${name}, calls`, results.length);
    report(`${name}, tokens`, countTokens(results.join("")));
  }
}
