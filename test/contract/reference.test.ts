import { expect, test } from "vitest";
import { parametersOf, schemaOf, typesOf } from "../../src/provider-api/schema.ts";
import { tools } from "../../src/tools/registry.ts";
import { commands, operations } from "./surface.ts";

const NOTICE = "Made from the definitions by `npm run reference`.";

function table(heads, rows) {
  const cell = (text = "") => String(text).replaceAll("|", "\\|").replaceAll("<", "&lt;");
  const line = (cells) => `| ${cells.map(cell).join(" | ")} |`;
  return [line(heads), `|${"---|".repeat(heads.length)}`, ...rows.map(line)].join("\n");
}

function expectPage(name, parts) {
  return expect(`${parts.join("\n\n")}\n`).toMatchFileSnapshot(`../../docs/reference/${name}.md`);
}

test("the reference of tools is current", () => {
  const sections = tools.flatMap(({ name, needs, description, args }) => {
    const { properties, required = [] } = schemaOf(args);
    const rows = Object.entries(properties).map(([argument, schema]) => [
      `\`${argument}\`${required.includes(argument) ? ", required" : ""}`,
      schema.enum?.map((choice) => `\`${choice}\``).join(", ") ?? typesOf(schema).join(", "),
      schema.description,
    ]);
    return [
      `## \`${name}\``,
      `${description} Needs \`${needs}\`.`,
      table(["Argument", "Takes", "Note"], rows),
    ];
  });
  return expectPage("tools", ["# Tools", `${NOTICE} [Tools](../tools.md) explains them.`, ...sections]);
});

test("the reference of operations is current", () => {
  const providerOf = ({ id }) => id.split(".")[0];
  const sections = [...new Set(operations.map(providerOf))].flatMap((provider) => {
    const rows = operations
      .filter((operation) => providerOf(operation) === provider)
      .map(({ id, effect, billed, summary, args }) => [
        `\`${id}\``,
        billed ? `${effect}, billed` : effect,
        parametersOf(args)
          .flatMap(({ name, required }) => (required ? `\`${name}\`` : []))
          .join(", "),
        summary,
      ]);
    return [`## ${provider}`, table(["Operation", "Effect", "Requires", "Does"], rows.sort())];
  });
  const introduction =
    `${NOTICE} The effect is the lowest that a call can have.\n` +
    "`stackhand search_operations <id>` gives all of an operation's arguments.";
  return expectPage("operations", ["# Operations", introduction, ...sections]);
});

test("the reference of commands is current", () => {
  const sections = commands.flatMap(({ name, command }) => {
    command.configureOutput({ getOutHelpWidth: () => 110, getOutHasColors: () => false });
    return [`## \`${name}\``, `\`\`\`\n${command.helpInformation()}\`\`\``];
  });
  return expectPage("commands", [
    "# Commands",
    `${NOTICE} See also [the command line](../cli.md).`,
    ...sections,
  ]);
});
