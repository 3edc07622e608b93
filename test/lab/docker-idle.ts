// A program that uses its first connection over ssh, and then ends without closing anything.
import { loadConfig } from "../../src/config/load.ts";
import { Engine } from "../../src/engine/runtime/engine.ts";
import { providers } from "../../src/providers/registry.ts";

const engine = new Engine(loadConfig(process.env, providers), providers);
const { http, shell } = (await engine.connect(engine.config.connections[0])).context({
  redactor: engine.redactor,
});
const { text } = await http.send({ method: "GET", path: "/_ping" });
console.log(text, (await shell({ text: "exit 3", args: [], mutates: false })).status);
