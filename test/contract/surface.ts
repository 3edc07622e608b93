import { schemaOf, typesOf, variantsOf } from "../../src/catalog/schema.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { Shell } from "../../src/cli/shell.ts";
import { providers } from "../../src/providers/registry.ts";
import { stackOperations } from "../../src/stack/operations.ts";

const loaded = await Promise.all(providers.map((entry) => entry.load()));
export const operations = [...loaded.flatMap((provider) => provider.operations), ...stackOperations];

export const commands = commandsUnder(buildProgram(new Shell({}, "stackhand")), "");

function commandsUnder(parent, prefix) {
  return parent.commands.flatMap((command) => {
    const name = prefix + command.name();
    return [{ name, command }, ...commandsUnder(command, `${name} `)];
  });
}

/** A word for each thing that a schema accepts, and one starting with `!` for each that it demands. */
export function wordsOf(args) {
  const { properties = {}, required = [] } = schemaOf(args);
  const accepted = Object.entries(properties).flatMap(([name, schema]) => {
    const choices = variantsOf(schema).flatMap((variant) => variant.enum ?? []);
    if (choices.length > 0) return choices.map((choice) => `${name}=${encodeURIComponent(choice)}`);
    const types = typesOf(schema);
    return types.length > 0 ? types.map((type) => (type === "string" ? name : `${name}:${type}`)) : name;
  });
  return [...required.map((name) => `!${name}`), ...accepted];
}
