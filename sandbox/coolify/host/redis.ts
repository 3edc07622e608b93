import { parseArgs } from "node:util";
import { type Command, failed, type Program, succeeded } from "./program.ts";
import { DefaultUser } from "./redis-acl.ts";
import { splitWords } from "./shell-syntax.ts";

const DATA_FILE = "/data/dump.json";

const redisCli: Command = (args, context, input) => {
  const option = (short: string) => ({ type: "string", short }) as const;
  const { values, positionals } = parseArgs({
    args,
    strict: false,
    options: {
      host: option("h"),
      port: option("p"),
      pass: option("a"),
      uri: option("u"),
      user: { type: "string" },
    },
  });
  const url = URL.canParse(String(values.uri)) ? new URL(String(values.uri)) : undefined;
  const host = url?.hostname ?? String(values.host ?? "127.0.0.1");
  const given = url?.password ? decodeURIComponent(url.password) : values.pass?.toString();
  const server = context.connect(host, Number(url?.port || values.port || 6379));
  const words = positionals.length > 0 ? positionals : input.trim().split(/\s+/);
  const result = server?.redis?.(given ?? context.env.REDISCLI_AUTH, words);
  return result ?? failed(`Could not connect to Redis at ${host}: Connection refused`);
};

/** The official image: the password comes from the command or a configuration file, at every start. */
export const redis: Program = {
  start(context, command) {
    const file = command[1]?.startsWith("/") ? context.readFile(command[1]) : "";
    if (file === undefined)
      return { exitCode: 1, log: [`Fatal error, can't open config file '${command[1]}'`] };
    const configured = splitWords(/^\s*requirepass (.*)$/m.exec(file)?.[1] ?? "")[0];
    const flag = command.lastIndexOf("--requirepass");
    const user = new DefaultUser(flag < 0 ? configured : command[flag + 1]);

    return {
      port: 6379,
      log: ["1:M 01 Jan 2026 00:00:00.000 * Ready to accept connections tcp"],
      // `redis-cli` exits with 0 when the server answers with an error.
      redis(password, [verb = "", ...args]) {
        const [key = "", value = ""] = args;
        if (!user.accepts(password)) {
          const wrong = password ? "AUTH failed: WRONGPASS invalid username-password pair\n" : "";
          return succeeded(`${wrong}NOAUTH Authentication required.\n\n`);
        }
        const data = new Map<string, string>(JSON.parse(context.readFile(DATA_FILE) ?? "[]"));
        switch (verb.toLowerCase()) {
          case "ping":
            return succeeded("PONG\n");
          case "acl":
            return succeeded(`${user.runAcl(args)}\n`);
          case "get":
            return succeeded(`${data.get(key) ?? ""}\n`);
          case "keys":
            return succeeded(`${[...data.keys()].join("\n")}\n`);
          case "set":
            context.writeFile(DATA_FILE, JSON.stringify([...data.set(key, value)]));
            return succeeded("OK\n");
          default:
            return succeeded(`ERR unknown command '${verb}'\n\n`);
        }
      },
    };
  },
  commands: { "redis-cli": redisCli },
};
