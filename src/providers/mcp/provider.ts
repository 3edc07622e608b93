import type { Connection } from "../../config/types.ts";
import type { Provider } from "../../provider-api/provider.ts";
import { toolsOf } from "../../provider-kit/mcp/tool-content.ts";
import { isCredentialField, toolOperation, toolWrite } from "../../provider-kit/mcp/tool-operation.ts";
import { mcpDialect } from "../../transport/mcp/dialect.ts";
import { McpEndpoint } from "../../transport/mcp/endpoint.ts";
import { McpProgram } from "../../transport/mcp/program.ts";
import { configuredEffect } from "./effects.ts";
import { healthCheck } from "./health-check.ts";

const prefix = ({ name }: Connection) => `mcp.${name}.`;

export const provider: Provider = {
  healthCheck,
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
