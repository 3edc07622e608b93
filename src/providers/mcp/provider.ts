import type { Provider } from "../../catalog/provider.ts";
import { toolsOf } from "../../catalog/tool-content.ts";
import { isCredentialField, toolOperation, toolWrite } from "../../catalog/tool-operation.ts";
import type { Connection } from "../../config/types.ts";
import { mcpDialect } from "../../upstream/mcp/dialect.ts";
import { McpEndpoint } from "../../upstream/mcp/endpoint.ts";
import { McpProgram } from "../../upstream/mcp/program.ts";
import { checkup } from "./checkup.ts";
import { configuredEffect } from "./effects.ts";

const prefix = ({ name }: Connection) => `mcp.${name}.`;

export const provider: Provider = {
  checkup,
  dialect: mcpDialect,
  isSecretField: isCredentialField,
  operations: [],
  kinds: [],

  openTools({ connection, client, redactor, childEnvironment }) {
    const program = connection.bridge?.program;
    return program
      ? new McpProgram(connection, program, childEnvironment, redactor)
      : new McpEndpoint(connection, client, redactor);
  },

  discovery: {
    prefix,
    async read(context) {
      const { connection } = context;
      const tools = await toolsOf(context).list();
      const names = tools.map(({ name }) => name);
      const operations = tools.map((tool) => {
        const { effect, danger } = configuredEffect(connection, tool, names);
        return toolOperation({ id: prefix(connection) + tool.name, tool, danger }, effect);
      });
      return { operations };
    },
    recall: (connection, id) =>
      toolWrite({ id, tool: { name: id.slice(prefix(connection).length) } }, "destructive"),
  },
};
