import type { Checkup, Finding } from "../../catalog/checkup.ts";
import type { Context } from "../../catalog/context.ts";
import { toolsOf } from "../../catalog/tool-content.ts";
import { didYouMean } from "../../core/nearest.ts";

export async function checkup(context: Context): Promise<Checkup> {
  const names = (await toolsOf(context).list()).map(({ name }) => name);
  const stray = Object.keys(context.connection.bridge?.effects ?? {}).filter((name) => !names.includes(name));
  const findings = stray.map(
    (name): Finding => ({
      level: "warning",
      message: `An effect is set for "${name}", but the server has no such tool.${didYouMean(name, names)}`,
      fix: 'Correct or remove it under "tools" in the config file.',
    }),
  );
  return { rights: `lists ${names.length} tools`, findings };
}
