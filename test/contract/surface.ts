import { Cli } from "../../src/cli/cli.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { schemaOf, typesOf, variantsOf } from "../../src/provider-api/schema.ts";
import { providers } from "../../src/providers/registry.ts";
import { allStackOperations } from "../../src/tools/batch.ts";

const loaded = await Promise.all(providers.map((entry) => entry.load()));
export const operations = [...loaded.flatMap((provider) => provider.operations), ...allStackOperations];

export const commands = commandsUnder(buildProgram(new Cli({}, "stackhand")), "");

function commandsUnder(parent, prefix) {
  return parent.commands.flatMap((command) => {
    const name = prefix + command.name();
    return [{ name, command }, ...commandsUnder(command, `${name} `)];
  });
}

/** A word for each thing that a schema accepts, and one starting with `!` for each that it demands. */
export const wordsOf = (args) => [...new Set(memberWords(schemaOf(args), ""))];

function memberWords({ properties = {}, required = [] }, prefix) {
  return [
    ...required.map((name) => `!${prefix}${name}`),
    ...Object.entries(properties).flatMap(([name, schema]) => valueWords(schema, prefix + name)),
  ];
}

/** A member of an object is `parent/member`, and an item of a list `list/*`. */
function valueWords(schema, path) {
  const choices = variantsOf(schema).flatMap((variant) => variant.enum ?? []);
  if (choices.length > 0) return choices.map((choice) => `${path}=${encodeURIComponent(choice)}`);
  const types = typesOf(schema).map((type) => (type === "string" ? path : `${path}:${type}`));
  const inner = variantsOf(schema).flatMap((variant) =>
    variant.items ? valueWords(variant.items, `${path}/*`) : memberWords(variant, `${path}/`),
  );
  return [...(types.length > 0 ? types : [path]), ...inner];
}
