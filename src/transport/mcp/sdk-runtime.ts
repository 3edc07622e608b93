// The build puts this in place of the client SDK's own choice of runtime parts, which would load Ajv for nothing.
export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";

export const CORS_IS_POSSIBLE = false;
